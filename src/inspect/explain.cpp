// This file says why a library does not load, and what would fix that.

#include <cxxabi.h>
#include <fmt/core.h>

#include "inspect/subject.hpp"
#include "stack/releases.hpp"
#include "util/quote.hpp"

namespace provision::inspect {

namespace {

std::string readable(const std::string& symbol) {
  constexpr size_t k_longest = 120;
  // The demangler can be slow on a name that is built for that.
  const std::unique_ptr<char, void (*)(void*)> plain(
      symbol.starts_with("_Z") && symbol.size() < 2 * k_longest
          ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
          : nullptr,
      std::free);
  const std::string text = plain ? std::string(plain.get()) : symbol;
  const size_t end = std::min(text.find('('), k_longest);
  return text.substr(0, end) + (end == k_longest && text.size() > end ? "..." : "");
}

class Explainer {
 public:
  Explainer(const LoadFailure& failure, const Subject& subject,
            const std::vector<Process::Object>& last)
      : m_failure(failure),
        m_subject(subject),
        m_name(subject.package.name),
        m_last(last),
        m_finding{.file = failure.file} {}

  Finding run() {
    using Kind = LoadFailure::Kind;
    switch (m_failure.kind) {
      case Kind::library:
        Path::is_absolute(m_failure.name) && m_failure.file.is_root() ? lost_file() : no_library();
        break;
      case Kind::version:
      case Kind::symbol:
        m_failure.name.starts_with("GLIBC_") ? old_glibc() : no_symbol();
        break;
      case Kind::stack:
        set("execstack-refused", "It asks for an executable stack, which this glibc refuses.",
            fmt::format("Install a later release of {}, or run `patchelf --clear-execstack` on the "
                        "file.",
                        owner_of(m_failure.file)));
        break;
      case Kind::processor:
        set("wrong-processor",
            fmt::format("It is built for {}, and the machine is {}.", m_failure.name,
                        m_subject.system.processor),
            fmt::format("Install the build of {} for {}.", m_name, m_subject.system.processor));
        break;
      case Kind::damaged:
        set("library-damaged", fmt::format("It is damaged: {}.", m_failure.name),
            fmt::format("Install {} again.", owner_of(m_failure.file)));
        break;
      case Kind::unreadable:
        set("library-damaged", fmt::format("It could not be read: {}.", m_failure.name),
            "See that the file is whole, and that its users may read it.");
        m_finding.verdict = Verdict::unknown;
        break;
    }
    return m_finding;
  }

 private:
  void set(std::string id, std::string cause, std::string fix) {
    m_finding.id = std::move(id);
    m_finding.cause = std::move(cause);
    m_finding.fix = std::move(fix);
  }

  [[nodiscard]] const Package* package_with(const Path& file) const {
    const auto& packages = m_subject.contents.packages;
    const Binary* binary = m_subject.system.binaries.at(file);
    const auto found = std::ranges::find_if(packages, [&](const Package& each) {
      return std::ranges::any_of(each.libraries, [&](const Path& path) {
        return path == file || (binary != nullptr && m_subject.system.binaries.at(path) == binary);
      });
    });
    return found == packages.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::string owner_of(const Path& file) const {
    const Package* package = package_with(file);
    return package != nullptr ? package->name : "the package that it came with";
  }

  // Returns the libraries of that name that the environment's packages have on record.
  [[nodiscard]] std::vector<Path> copies_of(const std::string& name) const {
    std::vector<Path> copies;
    for (const auto& package : m_subject.contents.packages) {
      std::ranges::copy_if(package.libraries, std::back_inserter(copies), [&](const Path& path) {
        return path.name() == name && !contains(path.str(), "/stubs/");
      });
    }
    return copies;
  }

  // An unmet requirement is named only now, since it is harmless while all loads.
  bool blame_requirement(const std::string& glob) {
    const auto& all = m_subject.package.unmet;
    const auto unmet = std::ranges::find_if(all, [&](const UnmetDependency& each) {
      return matches_glob(to_lower(glob), each.requirement.name());
    });
    if (unmet == all.end()) {
      return false;
    }
    const PipRequirement& needed = unmet->requirement;
    m_finding.cause += fmt::format(" By its metadata, {}.", unmet->str());
    m_finding.fix = fmt::format(
        "Install {}{}", quote_sh(needed.name() + join(needed.specifiers(), ",")),
        unmet->installed.empty()
            ? "."
            : fmt::format(", or the {} for {} {}.", m_name, needed.name(), unmet->installed));
    return true;
  }

  void lost_file() {
    m_finding.file = Path(m_failure.name);
    set("library-damaged", "The file is gone.", fmt::format("Install {} again.", m_name));
  }

  void no_library() {
    const std::string& name = m_failure.name;
    const Subject* framework = m_subject.framework;
    const std::string major = stack::first_numbers(cuda_in_name(name, m_subject.catalog), 1);
    const auto copies = copies_of(name);
    set(missing_library_id(name, m_subject.catalog),
        fmt::format("It needs {}, which the loader does not find.", name),
        fmt::format("Install the package that has {}.", name));
    if (!copies.empty() && m_subject.system.binaries.at(copies.front()) == nullptr) {
      m_finding.is_loss = true;
      m_finding.cause += fmt::format(" {} is gone.", m_subject.shown(copies.front()));
      m_finding.fix = fmt::format("Install {} again.", owner_of(copies.front()));
    } else if (framework != nullptr &&
               matches_any(framework->rules.all("provides"), Path() / name)) {
      lacks_part_of(*framework);
    } else if (framework != nullptr && !major.empty() && !framework->cuda.empty() &&
               !stack::is_within(framework->cuda, major)) {
      set(m_subject.rules.first("id").text_or("cuda-majors-mixed"),
          fmt::format("It needs {} of CUDA {}, and {} brings CUDA {}.", name, major,
                      framework->label(), framework->cuda),
          fmt::format("Install a build of {} for CUDA {}, or one of {} for CUDA {}.", m_name,
                      stack::first_numbers(framework->cuda, 1), framework->package.name, major));
    } else if (!copies.empty() && row_for("libraries", name).has("comes_with")) {
      m_finding.folder = copies.front().parent();
      m_finding.fix = fmt::format("Add {} to LD_LIBRARY_PATH.", m_finding.folder->str());
    } else if (!copies.empty() && !row_for("libraries", name).is_set()) {
      m_finding.verdict = Verdict::unknown;
      m_finding.cause +=
          fmt::format(" Its Python code may load {}.", m_subject.shown(copies.front()));
      m_finding.fix.clear();
    } else {
      lacks_outside_library(major);
    }
  }

  void lacks_part_of(const Subject& framework) {
    const bool is_cpu_build = framework.cuda.empty() && contains(m_failure.name, "cuda");
    set(is_cpu_build ? framework.rules.first("cpu_id").text_or("library-missing")
                     : m_subject.rules.first("id").text_or("torch-extension-abi"),
        fmt::format("It needs {}, which {} lacks{}.", m_failure.name, framework.label(),
                    is_cpu_build ? ", since that is built without CUDA" : ""),
        is_cpu_build ? fmt::format("Install a CUDA build of {}.", framework.package.name)
                     : fmt::format("Install the build of {} for {}.", m_name, framework.label()));
  }

  void lacks_outside_library(const std::string& major) {
    const std::string stem = library_stem(m_failure.name);
    const Value& row = row_for("libraries", m_failure.name);
    m_finding.fix = row["fix"].text_or(m_finding.fix);
    if (row.has("comes_with")) {
      const std::string cuda = major.empty() ? m_subject.cuda : major;
      m_finding.fix = fmt::format("Install {}{}.", row["comes_with"].text,
                                  cuda.empty() ? "" : " for CUDA " + cuda);
    }
    if (blame_requirement(stem == "cudart" ? "*cuda-runtime*" : "*" + stem + "*")) {
      m_finding.id = m_finding.id == "library-missing" ? "requirement-unmet" : m_finding.id;
    } else if (const Package* editable = editable_provider()) {
      m_finding.verdict = Verdict::unknown;
      m_finding.cause +=
          fmt::format(" It may lie in the folder of {}, which is editable.", editable->name);
      m_finding.fix.clear();
    } else if (m_subject.system.path == nullptr) {
      m_finding.verdict = Verdict::unknown;
      m_finding.cause = fmt::format("It needs {} from the system, which cannot be seen from here.",
                                    m_failure.name);
    }
  }

  [[nodiscard]] const Package* editable_provider() const {
    const auto& packages = m_subject.contents.packages;
    const auto found = std::ranges::find_if(packages, [&](const Package& each) {
      return each.is_editable &&
             (includes(m_subject.package.dependencies, each.name) ||
              matches_any(Rules(each, m_subject.catalog).all("provides"), Path() / m_failure.name));
    });
    return found == packages.end() ? nullptr : &*found;
  }

  void old_glibc() {
    const std::string& glibc = m_subject.system.glibc;
    set("glibc-too-old",
        fmt::format("It needs glibc {}, and the system has {}.", m_failure.name.substr(6),
                    glibc.empty() ? "an older one" : glibc),
        fmt::format("Install an older release of {} or conda-forge's build, or build it here.",
                    m_subject.contents.python ? owner_of(m_failure.file) : m_name));
  }

  [[nodiscard]] const Value& row_for(const char* key, const std::string& name) const {
    const auto& rows = m_subject.catalog.rows("load_faults");
    const auto found = std::ranges::find_if(rows, [&](const Value& row) {
      return std::ranges::any_of(row[key].items,
                                 [&](const Value& glob) { return matches_glob(glob.text, name); });
    });
    return found == rows.end() ? stack::no_row() : *found;
  }

  void no_symbol() {
    const bool is_version = m_failure.kind == LoadFailure::Kind::version;
    std::optional<Path> provider = m_failure.provider;
    const Value& row =
        provider ? row_for("libraries", provider->name()) : row_for("symbols", m_failure.name);
    for (const auto& object : m_last) {
      if (!provider && object.path != m_failure.file &&
          matches_any(row["libraries"].texts(), object.path)) {
        provider = object.path;
      }
    }
    const std::string what = is_version ? "version " + m_failure.name : readable(m_failure.name);
    set(row["too_old"].text_or("symbol-missing"),
        provider ? fmt::format("It needs {}, which {} lacks.", what, m_subject.shown(*provider))
                 : fmt::format("It needs {}, which no library that it loads has.", what),
        row["fix"].text_or(fmt::format(
            "Install releases of {} and its dependencies that were built together.", m_name)));
    const Subject* framework = m_subject.framework;
    if (provider && !blame_hiding(*provider)) {
      const Package* owner = package_with(*provider);
      m_finding.fix = fmt::format("Install a later release of {}.",
                                  owner != nullptr ? owner->name : provider->name());
      blame_requirement(owner != nullptr ? owner->name : "");
      blame_overwriting(*provider);
    } else if (!provider && !row.is_set() && framework != nullptr) {
      set(m_subject.rules.first("id").text_or("torch-extension-abi"),
          fmt::format("It needs {}, which {} lacks, so it is built for another release{}.", what,
                      framework->label(),
                      contains(m_failure.name, "Ss") || contains(m_failure.name, "cxx11")
                          ? " or C++ ABI"
                          : ""),
          fmt::format("Install the build of {} for {}, or build it against that.", m_name,
                      framework->label()));
      blame_requirement(framework->package.name);
    }
  }

  // NVIDIA's wheels for two toolkits share paths, so the later one replaces the other's files.
  void blame_overwriting(const Path& provider) {
    Strings owners;
    for (const auto& package : m_subject.contents.packages) {
      if (includes(package.libraries, provider)) {
        owners.push_back(package.name);
      }
    }
    if (owners.size() > 1) {
      m_finding.cause += fmt::format(" {} each install that file.", join(owners, " and "));
      m_finding.fix =
          fmt::format("Uninstall both, and install again the one that {} needs.", m_name);
    }
  }

  // Returns whether a copy from outside stands in the way of one of the environment's that would
  // do.
  bool blame_hiding(const Path& provider) {
    for (const auto& path : copies_of(provider.name())) {
      const Binary* copy = m_subject.system.binaries.at(path);
      if (copy != nullptr && copy != m_subject.system.binaries.at(provider) && would_do(*copy)) {
        m_finding.cause += fmt::format(" That copy hides {}.", m_subject.shown(path));
        m_finding.folder = path.parent();
        break;
      }
    }
    const LibraryPath* path = m_subject.system.path;
    const bool is_on_path = path != nullptr && includes(path->path(), provider.parent().str());
    const auto systems = is_on_path ? path->find_in_system(provider.name()) : std::nullopt;
    const Binary* of_system = systems ? m_subject.system.binaries.at(systems->path) : nullptr;
    if (!m_finding.folder && (of_system == nullptr || !would_do(*of_system))) {
      return false;
    }
    m_finding.cause += m_finding.folder ? "" : " That copy hides the system's.";
    if (const auto preloaded = m_subject.system.variables.find("LD_PRELOAD");
        preloaded != m_subject.system.variables.end() &&
        contains(preloaded->second, provider.str())) {
      m_finding.folder.reset();
      m_finding.fix = "Take it out of LD_PRELOAD.";
      return true;
    }
    // A conda environment's own copy cannot be taken off the path, since its programs ask for it.
    if (const Package* owner = package_with(provider); owner != nullptr && !m_finding.folder) {
      return false;
    }
    m_finding.fix = is_on_path
                        ? fmt::format("Take {} out of LD_LIBRARY_PATH.", provider.parent().str())
                        : fmt::format("Put {} first on LD_LIBRARY_PATH.", m_finding.folder->str());
    return true;
  }

  [[nodiscard]] bool would_do(const Binary& copy) const {
    bool has_it = false;
    best_effort([&] {
      has_it = copy.elf && (copy.elf->defines(Symbol(m_failure.name)) ||
                            std::ranges::any_of(copy.elf->defined_versions, [&](const auto& each) {
                              return each.second == m_failure.name;
                            }));
    });
    return has_it;
  }

  const LoadFailure& m_failure;
  const Subject& m_subject;
  const std::string& m_name;
  const std::vector<Process::Object>& m_last;
  Finding m_finding;
};

}  // namespace

Finding explain(const LoadFailure& failure, const Subject& subject,
                const std::vector<Process::Object>& last) {
  return Explainer(failure, subject, last).run();
}

}  // namespace provision::inspect
