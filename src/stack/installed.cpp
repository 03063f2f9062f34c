#include "stack/installed.hpp"

#include "resources/conda/conda_records.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/keys.hpp"
#include "resources/pip/site_packages.hpp"
#include "stack/packages.hpp"
#include "stack/place.hpp"
#include "stack/series.hpp"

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

void note_conda(Found& found, const resources::CondaRecords& records) {
  const auto version = [&](const std::string& name) {
    return records.contains(name) ? records.at(name).version : "";
  };
  for (const char* name : {"python", "tensorflow", "pytorch", "jax", "cudnn"}) {
    note(found, name, version(name), "conda");
  }
  note(found, "cuda", version("cudatoolkit"), "conda");
  // cuda-version alone is only a marker.
  note(found, "cuda", records.contains("cuda-cudart") ? version("cuda-version") : "", "conda");
}

void note_pip(Found& found, const resources::SitePackages& site) {
  note(found, "tensorflow", site.version_of("tensorflow-gpu"), "pip");
  // Before 2.1 the package of this name has no GPU code.
  if (const std::string version = leading_version(site.version_of("tensorflow"));
      !version.empty() && is_in_range(version, ">= 2.1")) {
    note(found, "tensorflow", version, "pip");
  }
  note(found, "pytorch", site.version_of("torch"), "pip", cuda_of_tag(site.version_of("torch")));
  for (const std::string major : {"13", "12"}) {
    if (!site.version_of("jax-cuda" + major + "-plugin").empty()) {
      note(found, "jax", site.version_of("jax"), "pip", major);
    }
  }
}

}  // namespace

std::vector<Installed> read_installed(const Request& request, resources::Setting setting) {
  const resources::Machine& machine = setting.machine;
  const Value& stack = request.stack;
  const bool only_system = !has_python_side(stack) && !stack.has("cuda") && !stack.has("cudnn");
  if (machine.imagined || only_system) {
    return {};
  }
  Found found;
  // What is wrong with the place is reported by the resource that needs it.
  Problems reported_later;
  reported_later.attempt({}, [&] {
    const Place place = place_of(request);
    const Value keys = Value::map_of({{place.key, Value::of(place.text)}});
    const Resource resource{"conda_env", keys, {}, request.folder};
    const Path python =
        place.is_conda()
            ? resources::conda_prefix(keys[place.key], resource, setting) / "bin/python"
            : resources::path_of(keys[place.key], resource, machine);
    const User& user = place.is_conda() ? machine.actor_for(python) : machine.target_user();
    const host::FileView& files = machine.files(user);
    if (place.is_conda()) {
      note_conda(found, resources::read_conda_records(files, python.parent().parent()));
    } else if (const std::string name = files.resolve(python).name(); contains(name, ".")) {
      note(found, "python", replace_all(name, "python", ""), "system");
    }
    note_pip(found, {files, {.python = python, .user_site = !place.is_conda()}, user});
  });
  return found;
}

}  // namespace provision::stack
