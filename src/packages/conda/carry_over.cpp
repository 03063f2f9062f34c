#include "packages/conda/carry_over.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/files/file_planner.hpp"
#include "packages/conda/damage.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/files.hpp"
#include "packages/pip/requirement.hpp"
#include "packages/pip/sources.hpp"

namespace provision {
namespace {

Strings values_of_field(std::string_view text, std::string_view field) {
  Strings values;
  for (const auto& line : split_lines(text.substr(0, text.find("\n\n")))) {
    if (line.starts_with(field)) {
      values.emplace_back(trim(line.substr(field.size())));
    }
  }
  return values;
}

// Examples are "312" and "314t".
std::string abi_of(const PythonBuild& python) {
  return replace_all(series_of(python), ".", "");
}

// A wheel's tag is "PYTHON-ABI-PLATFORM", as in py3-none-any and cp39-abi3-linux_x86_64.
bool fits_tag(const PythonBuild& python, const std::string& tag) {
  const Strings parts = split(tag, '-');
  const Strings numbers = split(python.version, '.');
  if (parts.size() != 3 || numbers.size() < 2) {
    return false;
  }
  const std::string& abi = parts[1];
  return std::ranges::any_of(split(parts[0], '.'), [&](const std::string& name) {
    const bool is_as_old = name.size() > 2 && name.substr(2, 1) == numbers[0] &&
                           parse_number(name.substr(3)).value_or(0) <= parse_number(numbers[1]);
    if (abi == "none") {
      return name.starts_with("py") ? is_as_old : name == "cp" + numbers[0] + numbers[1];
    }
    return abi == "abi3" ? is_as_old && !python.free_threaded
                         : abi == "cp" + abi_of(python) || abi == "cp" + abi_of(python) + "m";
  });
}

bool is_module_for(const PythonBuild& python, const std::string& file) {
  return (file.ends_with(".so") && contains(file, ".cpython-" + abi_of(python) + "-")) ||
         (file.ends_with(".pyd") && contains(file, ".cp" + abi_of(python) + "-"));
}

std::string first_few(Strings names) {
  constexpr size_t k_most = 30;
  if (names.size() > k_most) {
    names[k_most - 1] = fmt::format("and {} more", names.size() - k_most + 1);
    names.resize(k_most);
  }
  return join(names, ", ");
}

class CarryPlanner {
 public:
  CarryPlanner(Step& step, Context& context, CondaTransaction& transaction, const LaterPip& later,
               CarryOver& carry)
      : m_step(step),
        m_context(context),
        m_transaction(transaction),
        m_later(later),
        m_carry(carry),
        m_files(context.files(step.user)),
        m_site(site_of(carry.from, transaction.prefix, m_files, step.user)),
        m_sources(context.state, python_of(transaction.prefix), m_files) {
    Strings requirements;
    for (const auto& pip : later.steps) {
      append(requirements, pip.requirements);
    }
    m_recipes = Dependencies(m_site, context.machine.facts).closure_of(requirements).installed;
  }

  void plan() {
    for (const auto& [name, version] : m_site.versions()) {
      if (!m_site.is_from_conda(name)) {
        sort(name, version);
      }
    }
    keep_what_is_offered();
    add_new_requirements();
    look_for_loose_modules(m_site.site_folder());
    describe();
    for (const auto& name : m_carry.dropped) {
      if (const auto metadata = m_site.folder_of(name); metadata && !is_reinstalled(name)) {
        FilePlanner(m_step, m_context).project(*metadata, {});
      }
    }
  }

 private:
  [[nodiscard]] std::string label_of(const std::string& name) const {
    return name + " " + m_site.version_of(name);
  }

  [[nodiscard]] bool is_reinstalled(const std::string& name) const {
    return std::ranges::count(m_carry.reinstalled.changes, name, &PackageChange::name) > 0;
  }

  // If conda has the same package, it deletes those files and brings its own version back.
  bool stands_for_condas(const std::string& name) {
    if (!m_condas) {
      m_condas.emplace();
      for (const auto& entry : read_conda_records(m_files, m_transaction.prefix)) {
        m_condas->insert(python_project_of(m_files, entry.second));
      }
    }
    return m_condas->contains(name);
  }

  // A later step must install the package if the recipe pins it to a file or to another version.
  [[nodiscard]] bool is_left_to_recipe(const std::string& name) const {
    const auto differs = [&](const std::string& text) {
      const PipRequirement requirement = PipRequirement::parse(text);
      return requirement.name() == name && !m_site.meets(requirement);
    };
    return m_context.lock != nullptr || !m_sources.find(name, m_site.version_of(name)) ||
           std::ranges::any_of(m_later.steps, [&](const PipTransaction& pip) {
             return pip.hashes.contains(name) || std::ranges::any_of(pip.requirements, differs);
           });
  }

  void sort(const std::string& name, const std::string& version) {
    if (runs_on(m_carry.to, m_site, name) && !stands_for_condas(name)) {
      m_moved.push_back(name);
      return;
    }
    m_carry.dropped.push_back(name);
    const bool is_built = m_site.is_from_a_source(name);
    if (!users_files_of(m_site, name,
                        KnownSources(m_context.state, m_site.python(), m_site.files()))
             .empty()) {
      back_up(name, is_built ? "came from no index" : "has been edited");
    }
    if (!is_built && !m_later.changed.contains(name) &&
        !(m_recipes.contains(name) && is_left_to_recipe(name))) {
      m_carry.reinstalled.changes.push_back({name, version, version});
      m_carry.sources[name] = m_sources.find(name, version).value_or(PipSource{});
    }
  }

  void back_up(const std::string& name, const std::string& reason) {
    if (m_lost.emplace(name, reason).second) {
      append(m_transaction.backed_up, present_files_of(m_site, name));
    }
  }

  void keep_what_is_offered() {
    const PipTransaction pip = reinstalling(m_carry, m_transaction.prefix);
    const auto is_offered = [&](const PipBatch& batch) {
      return installer_of(pip).try_batch(batch, m_carry.to, m_step.user, m_context, nullptr).ok();
    };
    PackageNames lacking;
    for (const auto& batch : batches_of(pip, m_carry.reinstalled)) {
      m_context.events(Notice{"looking for wheels for Python " + series_of(m_carry.to)});
      const auto& changes = batch.solution.changes;
      for (const auto& change : is_offered(batch) ? Solution{}.changes : changes) {
        if (changes.size() == 1 || !is_offered(batches_of(pip, {{change}}).front())) {
          lacking.insert(change.name);
        }
      }
    }
    for (const auto& name : lacking) {
      m_carry.sources.erase(name);
      std::erase_if(m_carry.reinstalled.changes,
                    [&](const PackageChange& change) { return change.name == name; });
      if (!m_recipes.contains(name)) {
        back_up(name, "has no wheel for it that pip can find");
      }
    }
  }

  // A package may need more on the new Python, such as a library that it lacks. The recipe's own
  // steps take care of their packages.
  void add_new_requirements() {
    const Facts& facts = m_context.machine.facts;
    for (const auto& [name, version] : m_site.versions()) {
      if ((!includes(m_moved, name) && !is_reinstalled(name)) || m_recipes.contains(name) ||
          m_later.changed.contains(name)) {
        continue;
      }
      for (const auto& needed : m_site.requirements_of(name)) {
        if (marker_holds(needed, facts, m_carry.to.version) == true &&
            marker_holds(needed, facts, m_carry.from.version) != true && !m_site.meets(needed) &&
            !m_later.changed.contains(needed.name())) {
          add_once(m_carry.added, needed.name() + join(needed.specifiers(), ","));
        }
      }
    }
    if (m_carry.added.empty()) {
      return;
    }
    PipTransaction pip{python_of(m_transaction.prefix), m_carry.added};
    Strings arguments = pip_arguments(pip, nullptr, m_context.tools);
    *std::ranges::find(arguments, "install") = "download";
    append(arguments, flags_for(m_carry.to));
    append(arguments, {"--dest", m_context.tools.staging(m_step.user).str()});
    if (!m_context.tools
             .probe(pip_command(arguments, pip, m_site, m_step.user, m_context), m_step.user)
             .ok()) {
      m_step.destructive = true;
      m_step.notes.push_back("breaks the packages that will need what pip cannot find: " +
                             join(std::exchange(m_carry.added, {}), ", "));
    }
  }

  // Modules that `setup.py install` has built, or that were copied in, are in no list of files.
  void look_for_loose_modules(const Path& folder) {
    if (m_listed.empty()) {
      m_listed.insert(folder);
      for (const auto& entry : m_site.versions()) {
        const auto paths = m_site.files_of(entry.first);
        m_listed.insert(paths.begin(), paths.end());
      }
      for (const auto& entry : read_conda_records(m_files, m_transaction.prefix)) {
        for (const auto& file : conda_files(m_files, entry.second)) {
          m_listed.insert(m_transaction.prefix / file);
        }
      }
    }
    for (const auto& name : m_files.list(folder)) {
      const Path path = folder / name;
      if (name == "__pycache__" || m_listed.contains(path)) {
        continue;
      }
      if (is_module_for(m_carry.from, name)) {
        m_unowned_modules.push_back(m_context.machine.shown(path));
      } else if (m_files.inspect(path).type == FileType::directory) {
        look_for_loose_modules(path);
      }
    }
  }

  void describe() {
    const std::string python = "Python " + series_of(m_carry.to);
    const auto note = [&](const std::string& what, const Strings& names) {
      Strings labels;
      for (const auto& name : names) {
        labels.push_back(label_of(name));
      }
      if (!labels.empty()) {
        m_step.notes.push_back(fmt::format("{}: {}", what, first_few(labels)));
      }
    };
    // Packages that the recipe does not name come first, since the user has more to lose there.
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
    std::stable_partition(m_moved.begin(), m_moved.end(),
                          [&](const auto& name) { return !m_recipes.contains(name); });
    Strings reinstalled;
    Strings left;
    for (const auto& name : m_carry.dropped) {
      if (is_reinstalled(name) || !m_lost.contains(name)) {
        (is_reinstalled(name) ? reinstalled : left).push_back(name);
      }
    }
    note("keeps pip's packages that also run on " + python, m_moved);
    note("installs again, for " + python, reinstalled);
    note("removes, and leaves to pip's own step", left);
    if (!m_carry.added.empty()) {
      m_step.notes.push_back(
          fmt::format("adds what they need on {}: {}", python, join(m_carry.added, ", ")));
    }
    for (const auto& [name, reason] : m_lost) {
      m_step.notes.push_back(
          fmt::format("loses {}{}, which does not run on {} and {}; its files are backed up",
                      is_reinstalled(name) ? "your copy of " : "", label_of(name), python, reason));
    }
    if (!m_unowned_modules.empty()) {
      m_step.notes.push_back(
          fmt::format("{} cannot load: {}", python, first_few(m_unowned_modules)));
    }
    m_step.destructive = m_step.destructive || !m_lost.empty() || !m_unowned_modules.empty();
    m_step.sizes_known = m_step.sizes_known && reinstalled.empty() && m_carry.added.empty();
  }

  Step& m_step;
  Context& m_context;
  CondaTransaction& m_transaction;
  const LaterPip& m_later;
  CarryOver& m_carry;
  ProjectedView m_files;
  SitePackages m_site;
  KnownSources m_sources;
  PackageNames m_recipes;  // The recipe's pip steps ask for these, or need them.
  std::optional<PackageNames> m_condas;
  std::set<Path> m_listed;
  Strings m_moved;
  Strings m_unowned_modules;
  std::map<std::string, std::string> m_lost;  // It maps each name to the reason.
};

}  // namespace

void add_carry_over(Step& step, Context& context, CondaTransaction& transaction,
                    const Solution& solution, const LaterPip& later) {
  const CondaRecords records = read_conda_records(context.files(step.user), transaction.prefix);
  const auto now = python_in(records);
  const auto next = next_python(records, solution);
  if (!now || !next) {
    return;
  }
  if (context.depth == Depth::solve) {
    CarryPlanner(step, context, transaction, later,
                 transaction.carry_over.emplace(CarryOver{*now, *next}))
        .plan();
  }
  // Later steps read the version of Python from the name of its record.
  const PackageChange& change =
      *std::ranges::find(solution.changes, "python", &PackageChange::name);
  const Path& record = records.at("python").file;
  FilePlanner planner(step, context);
  planner.project(record, {});
  planner.project(record.parent() / fmt::format("python-{}-{}.json", change.to, change.build),
                  {{FileType::regular}, "{}"});
}

bool runs_on(const PythonBuild& python, const SitePackages& site, const std::string& name) {
  const auto metadata = site.folder_of(name);
  if (!metadata || !metadata->name().ends_with(".dist-info")) {
    return true;
  }
  const Strings tags = values_of_field(site.files().read(*metadata / "WHEEL").value_or(""), "Tag:");
  bool runs = tags.empty() || std::ranges::any_of(tags, [&](const std::string& tag) {
                return fits_tag(python, tag);
              });
  for (const auto& bound : values_of_field(site.metadata_of(name), "Requires-Python:")) {
    best_effort([&] {
      runs = runs && PipRequirement::parse("python " + bound)
                         .matches(Version::parse(Scheme::pep440, python.version));
    });
  }
  // Some wheels claim to be for any Python, and hold modules for a few.
  bool has_modules = false;
  bool has_its_modules = false;
  for (const auto& file : runs ? site.record_of(name) : std::vector<RecordedFile>{}) {
    has_modules = has_modules || matches_glob("*.cpython-*.so", file.path) ||
                  matches_glob("*.cp3*.pyd", file.path);
    has_its_modules = has_its_modules || is_module_for(python, file.path);
  }
  return runs && (!has_modules || has_its_modules);
}

PipTransaction reinstalling(const CarryOver& carry_over, const Path& prefix) {
  return {.python = python_of(prefix), .sources = carry_over.sources};
}

}  // namespace provision
