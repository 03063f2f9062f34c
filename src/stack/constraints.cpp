#include "stack/constraints.hpp"

#include "stack/releases.hpp"

namespace provision::stack {

void Constraint::allow_any_version() {
  limits = {range_limit(">= 0", {})};
  build.clear();
  is_any_version = true;
}

void Constraint::disown() {
  installed.clear();
  owner = Owner::recipe;
}

bool Constraint::admits(const std::string& version) const {
  return std::ranges::all_of(limits, [&](const Limit& limit) { return limit.admits(version); });
}

Strings Constraint::mentioned(bool only_named) const {
  Strings versions;
  for (const auto& limit : limits) {
    append(versions, limit.names || !only_named ? limit.mentioned : Strings{});
  }
  return versions;
}

std::string Constraint::text() const {
  Strings texts;
  for (const auto& limit : limits) {
    add_once(texts, limit.names ? limit.mentioned.front() : limit.text);
  }
  return join(texts, " and ");
}

std::string Constraint::label(const std::string& name) const {
  return std::string(trim(name + " " + text())) + (build.empty() ? "" : " for CUDA " + build);
}

bool Constraints::has(Packaging packaging) const {
  return std::ranges::any_of(catalog->frameworks(), [&](const Framework& each) {
    return each.packaging == packaging && has(each.name);
  });
}

bool Constraints::loads_toolkit() const {
  return std::ranges::any_of(catalog->frameworks(), [&](const Framework& each) {
    return each.loads_toolkit() && has(each.name);
  });
}

bool Constraints::has_framework() const {
  return std::ranges::any_of(parts, [&](const auto& entry) { return is_framework(entry.first); });
}

Strings Constraints::names() const {
  Strings names = catalog->components();
  std::erase_if(names, [&](const std::string& name) { return !has(name); });
  for (const auto& entry : parts) {
    if (!catalog->is_component(entry.first)) {
      names.push_back(entry.first);
    }
  }
  return names;
}

Owner owner_of(const std::string& component, const Constraint& constraint) {
  const std::string only = constraint.sources.size() == 1 ? constraint.sources.front() : "";
  if (std::ranges::find(constraint.installed, only, &Installed::from) ==
      constraint.installed.end()) {
    return Owner::recipe;
  }
  if (only == "host") {
    return Owner::host;
  }
  return component == "python" && only == "system" ? Owner::system : Owner::recipe;
}

const Value& platform_of(const Site& site) {
  return site.catalog.platform(site.facts);
}

std::string system_python_of(const Request& request, const Site& site) {
  return platform_of(site)["python"].text_or(request.system_python);
}

}  // namespace provision::stack
