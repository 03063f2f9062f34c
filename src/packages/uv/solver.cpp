#include "packages/uv/solver.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "fetch/url.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/installer.hpp"
#include "packages/pip/solver.hpp"

namespace provision {

namespace {

// A planned package's metadata has this field, so that a later step can have uv read the real one.
constexpr std::string_view k_planned_from = "Planned-From: ";

// This is what `uv pip install --dry-run --exact` has listed.
struct UvChanges {
  std::map<std::string, std::string> added;  // The version is empty for one that has an address.
  PackageNames removed;
  bool downloads = false;
};

// The lines are " + name==1.0", " + name @ ADDRESS" and " - name==1.0".
UvChanges changes_in(const std::string& output) {
  UvChanges changes{.downloads = contains(output, "Would download")};
  for (const auto& line : split_lines(output)) {
    const Strings words = split_words(line);
    if (words.size() < 2 || !(line.starts_with(" + ") || line.starts_with(" - "))) {
      continue;
    }
    const size_t sign = words[1].find("==");
    const std::string name = normalize_python_name(words[1].substr(0, sign));
    if (words[0] == "-") {
      changes.removed.insert(name);
    } else {
      changes.added[name] = sign == std::string::npos ? "" : words[1].substr(sign + 2);
    }
  }
  return changes;
}

class UvQuestion {
 public:
  UvQuestion(const WheelRequest& request, const UvRun& run)
      : m_request(request), m_run(run), m_site(request.site), m_asked(request.transaction) {
    m_asked.python = request.foresight.python.value_or(m_asked.python);
    for (const auto& [name, version] : m_site.versions()) {
      for (const auto& line : split_lines(m_site.metadata_of(name))) {
        if (line.starts_with(k_planned_from) && !is_on_disk(name)) {
          m_planned[name] = line.substr(k_planned_from.size());
        }
      }
    }
  }

  PipOutcome solve() {
    const UvChanges changes = dry_run();
    Strings pins;
    Strings needed;
    for (const auto& [name, version] : changes.added) {
      if (version.empty() && !m_planned.contains(name)) {
        throw Error(name + " is asked for by its address, and uv cannot pin it",
                    "put it on an index");
      }
      if (!version.empty() && version != m_site.version_of(name)) {
        pins.push_back(fmt::format("{}==={}", name, version));
      }
      needed.push_back(name);
    }
    for (const auto& [name, version] : m_site.versions()) {
      if (!changes.removed.contains(name) && !m_planned.contains(name)) {
        add_once(needed, name);
      }
    }
    PipOutcome outcome{{.is_prebuilt = true}};
    // uv does not say which package needs which, so each stands for the whole set.
    for (const auto& file :
         pins.empty() ? std::vector<ChosenFile>{} : compile(pins, {"--no-deps"})) {
      add_to_outcome(outcome, file, m_site,
                     fmt::format("{}{}{}\n", wheel_metadata(file.name, file.version, needed, {}),
                                 k_planned_from, with_login(file.url)));
    }
    m_has_all = !changes.downloads;
    return outcome;
  }

  // Returns whether uv's cache holds all that solve() has chosen.
  [[nodiscard]] bool has_all() const { return m_has_all; }

  [[nodiscard]] std::vector<ChosenFile> compile(const Strings& requirements,
                                                const Strings& flags) const {
    ToolEnvironment& tools = m_run.services.tools;
    PipTransaction sources = m_asked;
    sources.requirements = {
        tools.put(m_run.user, "uv-requirements.in", join(requirements, "\n")).str()};
    sources.hashes.clear();
    Strings arguments = pip_arguments(sources, nullptr, tools);
    *std::ranges::find(arguments, "install") = "compile";
    append(arguments, {"--format", "pylock.toml", "--no-header"});
    append(arguments, flags);
    const CommandResult result = run_uv(arguments, m_asked);
    if (!result.ok()) {
      throw_no_solution(result);
    }
    return files_in_pylock(result.out, m_asked.hashes);
  }

 private:
  [[nodiscard]] bool is_on_disk(const std::string& name) const {
    return m_site.files().inspect(m_site.folder_of(name).value_or(Path()) / "RECORD").exists();
  }

  [[nodiscard]] std::string with_login(std::string url) const {
    for (const auto& index : indexes_of(m_asked, m_run)) {
      url = fetch::carry_login(m_run.services.tools.reach(index), url);
    }
    return url;
  }

  [[nodiscard]] CommandResult run_uv(const Strings& arguments,
                                     const PipTransaction& transaction) const {
    write_pip_files(transaction, m_site, m_run.user, m_run.services.tools);
    return run_and_log(uv_command(arguments, transaction, m_run), m_run.user, m_run.services);
  }

  // `held` are the planned packages that must stay as they are planned.
  [[nodiscard]] CommandResult dry_run_with(const std::map<std::string, std::string>& held) const {
    ToolEnvironment& tools = m_run.services.tools;
    PipTransaction asked = m_asked;
    for (const auto& [name, url] : held) {
      asked.constraints.push_back(fmt::format("{} @ {}", name, url));
    }
    const auto stubs =
        write_stubs(m_request, [&](const std::string& name) { return !m_planned.contains(name); });
    Strings arguments = pip_arguments(asked, nullptr, tools);
    append(arguments, {"--dry-run", "--exact", "--target",
                       stubs.value_or(tools.scratch(m_run.user, "uv-empty")).str()});
    return run_uv(arguments, asked);
  }

  // What earlier steps only depend on may move, as it could once it is installed.
  [[nodiscard]] UvChanges dry_run() const {
    std::map<std::string, std::string> held = m_planned;
    for (const auto& text : m_asked.requirements) {
      if (const auto requirement = PipRequirement::parse(text); !m_site.meets(requirement)) {
        held.erase(requirement.name());
      }
    }
    CommandResult result = dry_run_with(held);
    if (!result.ok() &&
        std::erase_if(held, [&](const auto& each) { return !is_pinned(each.first); }) > 0) {
      result = dry_run_with(held);
    }
    if (!result.ok()) {
      throw_no_solution(result);
    }
    return changes_in(result.err);
  }

  [[nodiscard]] bool is_pinned(const std::string& name) const {
    return std::ranges::any_of(m_asked.earlier_pins, [&](const std::string& text) {
      return PipRequirement::parse(text).name() == name;
    });
  }

  [[noreturn]] void throw_no_solution(const CommandResult& result) const {
    const Error error = failure_of("uv found no way to do this: it", result,
                                   "check the names and versions. A constraint comes from another "
                                   "pip resource of this environment");
    // An earlier step may yet publish a package that is not found, but it cannot end a clash.
    const bool lacks_a_package =
        contains(result.err, "not found in") || contains(result.err, "no version of");
    const bool may_come =
        m_request.foresight.may_change_sources || !m_asked.find_links.empty() ||
        std::ranges::any_of(indexes_of(m_asked, m_run),
                            [](const std::string& index) { return index.starts_with("file:"); });
    if (contains(result.err, "No solution found") && !(lacks_a_package && may_come)) {
      throw PinClash(error.problems());
    }
    throw Error(error.problems());
  }

  const WheelRequest& m_request;
  const UvRun& m_run;
  const SitePackages& m_site;
  PipTransaction m_asked;
  std::map<std::string, std::string> m_planned;  // The address of each one's file.
  bool m_has_all = false;
};

// pip prefers an index to a page of links that has the same version, and uv does the opposite.
void require_as_pip_would(const PipOutcome& outcome, const PipTransaction& transaction,
                          const UvRun& run) {
  if (!outcome.solution.is_prebuilt) {
    throw Error("a package has to be built from source");
  }
  Strings places = run.settings.find_links;
  append(places, transaction.find_links);
  for (const auto& place : indexes_of(transaction, run).empty() ? Strings{} : places) {
    const auto folder = fetch::local_path_of(run.services.tools.reach(place));
    if (!folder || std::ranges::any_of(outcome.files, [&](const ChosenFile& file) {
          const auto path = fetch::local_path_of(file.url);
          return path && path->is_within(*folder);
        })) {
      throw Error("uv would rank " + place + " otherwise than pip");
    }
  }
}

}  // namespace

PipOutcome solve_with_uv(const WheelRequest& request, const UvRun& run) {
  UvQuestion question(request, run);
  PipOutcome outcome = question.solve();
  if (run.stands_for_pip) {
    require_as_pip_would(outcome, request.transaction, run);
  }
  if (question.has_all() && shares_files_with_cache(request.site.destination(), run)) {
    outcome.files.clear();
    outcome.solution.disk_bytes = 0;
  }
  return outcome;
}

std::vector<ChosenFile> lock_with_uv(const WheelRequest& request, const UvRun& run) {
  return UvQuestion(request, run).compile(request.transaction.requirements, {});
}

namespace {

// Installers prefer a wheel for the platform, then one for that very Python, then the newest glibc.
std::tuple<bool, bool, bool, uint64_t, uint64_t> rank_of_wheel(const std::string& url) {
  const Strings parts = split(fetch::display_name(url), '-');
  if (parts.size() < 3) {
    return {};
  }
  const std::string& python = parts[parts.size() - 3];
  const std::string& abi = parts[parts.size() - 2];
  uint64_t glibc = 0;
  for (const auto& platform : split(parts.back(), '.')) {
    const Strings words = split(platform, '_');
    if (words.size() > 2 && words[0] == "manylinux") {
      glibc = std::max(glibc, parse_number(words[2]).value_or(0));
    }
  }
  return {parts.back() != "any.whl", abi.starts_with("cp"), abi == "abi3",
          python.starts_with("cp") ? parse_number(python.substr(2)).value_or(0) : 0, glibc};
}

ChosenFile file_in_table(const toml::table& file, ChosenFile package) {
  package.url = file["url"].value_or(std::string());
  if (package.url.empty()) {
    package.url = fetch::file_url(Path() / file["path"].value_or(std::string()));
  }
  if (const auto hash = file["hashes"]["sha256"].value<std::string>()) {
    package.sha256 = Sha256::parse(*hash);
  }
  package.size = file["size"].value<uint64_t>();
  return package;
}

ChosenFile best_file_of(const toml::table& entry, const std::map<std::string, Strings>& hashes) {
  const ChosenFile package{normalize_python_name(entry["name"].value_or(std::string())),
                           entry["version"].value_or(std::string())};
  std::vector<ChosenFile> files;
  if (const toml::array* wheels = entry["wheels"].as_array()) {
    for (const auto& wheel : *wheels) {
      if (const toml::table* table = wheel.as_table()) {
        files.push_back(file_in_table(*table, package));
      }
    }
  }
  std::ranges::stable_sort(files, std::greater<>(),
                           [](const ChosenFile& file) { return rank_of_wheel(file.url); });
  if (const toml::table* source = entry["sdist"].as_table()) {
    files.push_back(file_in_table(*source, package));
  }
  if (files.empty()) {
    throw cannot_be_locked(package.name);
  }
  const auto allowed = hashes.find(package.name);
  const auto file = std::ranges::find_if(files, [&](const ChosenFile& each) {
    return allowed == hashes.end() || !each.sha256 ||
           std::ranges::count(allowed->second, *each.sha256, Sha256::parse) > 0;
  });
  if (file == files.end()) {
    throw Error(
        "no file of " + package.name + " " + package.version + " has one of the recipe's hashes",
        "check `hashes`, and the index");
  }
  return *file;
}

}  // namespace

std::vector<ChosenFile> files_in_pylock(std::string_view text,
                                        const std::map<std::string, Strings>& hashes) {
  toml::table lock;
  try {
    lock = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(std::string("cannot read uv's answer: ") + error.what(),
                "update uv to a current release");
  }
  std::vector<ChosenFile> files;
  if (const toml::array* packages = lock["packages"].as_array()) {
    for (const auto& package : *packages) {
      if (const toml::table* entry = package.as_table()) {
        files.push_back(best_file_of(*entry, hashes));
      }
    }
  }
  return files;
}

}  // namespace provision
