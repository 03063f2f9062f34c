#include "stack/installed.hpp"

#include <array>

#include "engine/keys.hpp"
#include "host/facts.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/requirement.hpp"
#include "packages/pip/site_packages.hpp"
#include "stack/indexes.hpp"
#include "stack/no_gpu.hpp"
#include "stack/packages.hpp"
#include "stack/place.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

using Found = std::vector<Installed>;

// The first finding for a component counts.
void note(Found& found, const std::string& component, const std::string& version,
          const std::string& from, const std::string& build = "") {
  if (!leading_version(version).empty() &&
      std::ranges::find(found, component, &Installed::component) == found.end()) {
    found.push_back({component, leading_version(version), from, build});
  }
}

void note_conda(Found& found, const CondaRecords& records, const Catalog& catalog) {
  const auto version = [&](const std::string& name) {
    return records.contains(name) ? records.at(name).version : "";
  };
  note(found, "python", version("python"), "conda");
  for (const auto& framework : catalog.frameworks()) {
    if (!framework.conda.empty()) {
      note(found, framework.name, version(framework.conda.front()), "conda");
    }
  }
  note(found, "cudnn", version("cudnn"), "conda");
  note(found, "cuda", version(catalog.package("conda-toolkit")), "conda");
  if (records.contains(catalog.package("conda-toolkit-runtime"))) {
    note(found, "cuda", version(catalog.package("conda-toolkit-marker")), "conda");
  }
}

// A wheel from PyPI names its build only in version.py: __version__ = '2.10.0+cu128'.
std::string installed_tag(const std::string& name, const SitePackages& site,
                          const host::FileView& files) {
  constexpr size_t k_enough = 4096;
  const std::string version = site.version_of(name);
  if (contains(version, "+")) {
    return version.substr(version.find('+') + 1);
  }
  const Path file = site.folder_of(name).value_or(Path()).parent() / name / "version.py";
  std::string tag;
  for (const auto& line : split_lines(files.read_start(file, k_enough).value_or(""))) {
    const Strings parts = split(replace_all(line, "\"", "'"), '\'');
    if (parts.size() > 2 && line.starts_with("__version__") && contains(parts[1], "+")) {
      tag = parts[1].substr(parts[1].find('+') + 1);
    } else if (parts.size() > 2 && line.starts_with("cuda")) {
      tag = tag_of(first_numbers(parts[1], 2));
    }
  }
  return tag;
}

void note_tagged(Found& found, const Framework& framework, const SitePackages& site,
                 const host::FileView& files) {
  Strings names = framework.pairs;
  names.push_back(framework.package());
  std::map<std::string, Wheel> wheels;
  for (const auto& name : names) {
    if (!leading_version(site.version_of(name)).empty()) {
      // Any other tag, such as the commit of a build of the user's own, tells nothing.
      const std::string tag = installed_tag(name, site, files);
      wheels[name] = {site.version_of(name),
                      !cuda_of_tag(tag).empty() || lacks_cuda("+" + tag) ? tag : ""};
    }
  }
  const size_t before = found.size();
  if (const auto torch = wheels.find(framework.package()); torch != wheels.end()) {
    note(found, framework.name, torch->second.version, "pip", cuda_of_tag(torch->second.tag));
  }
  if (found.size() > before) {
    found.back().wheels = wheels;
  }
}

// Old releases have their GPU code in a package of another name, so those names come first.
void note_gpu_wheel(Found& found, const Framework& framework, const SitePackages& site,
                    const Catalog& catalog) {
  for (size_t other = 1; other < framework.pip.size(); ++other) {
    note(found, framework.name, site.version_of(framework.pip[other]), "pip");
  }
  if (const std::string version = leading_version(site.version_of(framework.package()));
      !version.empty() && catalog.meets_threshold("main-wheel-has-gpu-code", version)) {
    note(found, framework.name, version, "pip");
  }
}

// The newest plugin that is installed tells the build.
void note_plugin(Found& found, const Framework& framework, const SitePackages& site,
                 const Catalog& catalog) {
  const std::string version = site.version_of(framework.package());
  if (version.empty()) {
    return;
  }
  Strings majors;
  for (const auto& row : catalog.rows("jax_builds")) {
    if (!site.version_of(catalog.package("plugin-wheel", row["cuda"].text)).empty()) {
      majors.push_back(row["cuda"].text);
    }
  }
  if (!majors.empty()) {
    note(found, framework.name, version, "pip", std::ranges::max(majors, {}, dotted));
  }
}

void note_pip(Found& found, const SitePackages& site, const host::FileView& files,
              const Catalog& catalog) {
  for (const auto& framework : catalog.frameworks()) {
    switch (framework.packaging) {
      case Packaging::toolkit:
        note_gpu_wheel(found, framework, site, catalog);
        break;
      case Packaging::indexes:
        note_tagged(found, framework, site, files);
        break;
      case Packaging::plugin:
        note_plugin(found, framework, site, catalog);
        break;
      case Packaging::wheels:
        note(found, framework.name, site.version_of(framework.package()), "pip");
        break;
    }
  }
}

// A wheel without GPU code counts too. PyTorch's wheels of CUDA go when its build is replaced.
void note_cpu_builds(Found& found, const SitePackages& site, const Facts& facts,
                     const Catalog& catalog) {
  for (const auto& framework : catalog.frameworks()) {
    note(found, framework.name, site.version_of(framework.package()), "pip");
    const auto noted = std::ranges::find(found, framework.name, &Installed::component);
    if (noted != found.end() && framework.packaging != Packaging::indexes) {
      noted->gpu_wheels = gpu_wheels_of(framework, site, facts);
    }
  }
}

struct InstalledLibrary {
  const char* component;
  const char* name;    // The names of its file and of its package start with this.
  const char* folder;  // It lies below the tarball's folder.
};

constexpr std::array k_libraries{InstalledLibrary{"cudnn", "libcudnn", "lib64"},
                                 InstalledLibrary{"tensorrt", "libnvinfer", "lib"}};

// The toolkit is in the version (8.6.0.163-1+cuda11.8) or in the name (libcudnn9-cuda-12).
void note_debs(Found& found, const InstalledLibrary& library, const DpkgDatabase& database) {
  const std::string stem = library.name;
  for (const auto* package : database.matching(stem + "*")) {
    const std::string version = leading_version(package->version);
    const std::string runtime = stem + first_numbers(version, 1);
    const size_t mark = package->version.find("+cuda");
    std::string build;
    if (package->name.starts_with(runtime + "-cuda-")) {
      build = package->name.substr(package->name.rfind('-') + 1);
    } else if (package->name != runtime) {
      continue;
    } else if (mark != std::string::npos) {
      build = package->version.substr(mark + std::string_view("+cuda").size());
    }
    if (package->installed && !version.empty()) {
      found.push_back({library.component, version, "system", leading_version(build)});
    }
  }
}

// The file has a name such as libcudnn.so.8.9.7, and the shorter names are links to it.
void note_files(Found& found, const InstalledLibrary& library, const Strings& names,
                const std::string& from, const std::string& build) {
  const std::string stem = std::string(library.name) + ".so.";
  for (const auto& name : names) {
    const std::string version =
        name.starts_with(stem) ? leading_version(name.substr(stem.size())) : "";
    if (split(version, '.').size() >= 3) {
      found.push_back({library.component, version, from, build});
    }
  }
}

Found read_libraries(const Machine& machine) {
  const host::FileView& files = machine.files(machine.self);
  // Most machines have none of these packages, and a search takes far less time than parsing.
  const std::string status = files.read(k_dpkg_status).value_or("");
  std::optional<DpkgDatabase> database;
  Found found;
  for (const auto& library : k_libraries) {
    if (machine.facts.is_debian_like()) {
      if (contains(status, library.name)) {
        note_debs(found, library, database ? *database : database.emplace(files));
      }
    } else {
      note_files(found, library, files.list(Path("/usr/lib64")), "system", "");
    }
    for (const auto& toolkit : machine.facts.toolkits) {
      note_files(found, library, files.list(Path("/usr/local/cuda-" + toolkit) / library.folder),
                 "tarball", first_numbers(toolkit, 2));
    }
    for (const auto& name : files.list(Path("/opt"))) {
      if (name.starts_with(std::string(library.component) + "-")) {
        note_files(found, library, files.list(Path("/opt") / name / library.folder), "tarball", "");
      }
    }
  }
  return found;
}

Found read_python(const Request& request, const Catalog& catalog, Setting& setting) {
  const Machine& machine = setting.machine;
  Found found;
  // What is wrong with the place is reported by the resource that needs it.
  best_effort([&] {
    const Place place = place_of(request, catalog);
    const Path python = python_of(request, catalog, setting);
    const User& user = place.is_user_site() ? machine.target_user() : machine.actor_for(python);
    const host::FileView& files = machine.files(user);
    if (place.is_conda()) {
      note_conda(found, read_conda_records(files, prefix_of(python)), catalog);
    } else if (!place.venv.empty()) {
      note(found, "python", version_of_python(files, python), "uv");
    } else if (const std::string name = files.resolve(python).name(); contains(name, ".")) {
      note(found, "python", replace_all(name, "python", ""), "system");
    }
    const SitePackages site(files, {.python = python, .user_site = place.is_user_site()}, user);
    note_pip(found, site, files, catalog);
    if (wants_no_gpu(request.stack)) {
      note_cpu_builds(found, site, machine.facts, catalog);
    }
  });
  return found;
}

}  // namespace

std::vector<Installed> read_installed(const Request& request, const Catalog& catalog,
                                      Setting setting) {
  const Value& stack = request.stack;
  Found found;
  if (setting.machine.is_preview || setting.machine.solves_for) {
    return found;
  }
  if (has_python_side(stack, catalog) || stack.has("cuda") || stack.has("cudnn") ||
      stack["gpu"].flag() == true) {
    found = read_python(request, catalog, setting);
  }
  const bool loads_toolkit = std::ranges::any_of(catalog.frameworks(), [&](const Framework& each) {
    return each.loads_toolkit() && has_key_for(each, stack, catalog);
  });
  if (stack.has("cudnn") || stack.has("tensorrt") || loads_toolkit || stack.has("packages")) {
    append(found, read_system_libraries(setting.machine));
  }
  return found;
}

std::vector<Installed> read_system_libraries(const Machine& machine) {
  Found found;
  if (!machine.facts.is_windows()) {
    // A folder that may not be read holds nothing that this user could rely on.
    best_effort([&] { found = read_libraries(machine); });
  }
  return found;
}

Path python_of(const Request& request, const Catalog& catalog, Setting& setting) {
  const Place place = place_of(request, catalog);
  const Value keys = Value::map_of({{place.key, Value::of(place.text)}});
  const Resource resource{"conda_env", keys, {}, request.folder};
  return place.is_conda() ? python_of(conda_prefix(keys[place.key], resource, setting))
                          : path_of(keys[place.key], resource, setting.machine);
}

std::string read_system_python(const Request& request, const Machine& machine) {
  return source_of(request.stack["python"]) == "uv"
             ? first_numbers(version_of_python(machine.files(machine.self), Path(k_system_python)),
                             2)
             : "";
}

}  // namespace provision::stack
