#include "stack/system/indexed.hpp"

#include "stack/releases.hpp"
#include "util/redact.hpp"

namespace provision::stack {
namespace {

std::string first_package(const Value& row) {
  const auto& entries = row["install"].items;
  return entries.empty() || !entries.front().has("name") ? ""
                                                         : entries.front()["name"].texts().at(0);
}

std::string name_at(const Value& row, const std::string& major, const std::string& dashed) {
  return fill_placeholders(first_package(row), {{"major", major}, {"cuda-dashed", dashed}});
}

// A driver is offered by its branch, and a toolkit by its series.
std::string as_offered(const std::string& component, const std::string& version) {
  return component == "cudnn" ? version : first_numbers(version, component == "driver" ? 1 : 2);
}

}  // namespace

std::string indexed_repository(const Value& row, const Target& target) {
  const Strings groups = row["repositories"].texts();
  if (!includes(Strings{"driver", "cuda", "cudnn"}, row["component"].text) ||
      includes(groups, "machine-learning")) {
    return "";
  }
  for (const Value* each : target.rows("repositories")) {
    const std::string& group = (*each)["group"].text;
    if ((group == "cuda" || group == "libraries") && includes(groups, group)) {
      return without_trailing_slashes(target.fill((*each)["repository"]["url"]).text);
    }
  }
  return "";
}

std::vector<VendorRepository> vendor_repositories(const Facts& facts, const Catalog& catalog) {
  const Value stack;
  const Path folder;
  const Target target(Site{stack, folder, facts, catalog});
  std::map<std::string, Strings> packages;
  for (Value row : catalog.rows("system_packages")) {
    row.erase("if");
    row.erase("unless");
    if (const std::string url = target.suits(row) ? indexed_repository(row, target) : "";
        !url.empty()) {
      add_once(packages[url], name_at(row, "*", "*"));
    }
  }
  std::vector<VendorRepository> repositories;
  repositories.reserve(packages.size());
  for (const auto& [url, globs] : packages) {
    repositories.push_back({url, globs});
  }
  return repositories;
}

void take_indexed_versions(Value& row, const Target& target, const Catalog& catalog) {
  const auto& offers = catalog.rows("offers");
  const std::string url = offers.empty() ? "" : without_login(indexed_repository(row, target));
  bool is_read = false;
  Strings versions;
  for (const auto& offer : offers) {
    if (offer["repository"].text != url) {
      continue;
    }
    is_read = true;
    for (const auto& release : offer["versions"].texts()) {
      const std::string version = as_offered(row["component"].text, release);
      const std::string dashed = replace_all(first_numbers(release, 2), ".", "-");
      if (offer["package"].text == name_at(row, first_numbers(release, 1), dashed) &&
          (includes(row["version"].texts(), version) ||
           (row.has("also") && is_in_range(version, row["also"].text)))) {
        add_once(versions, version);
      }
    }
  }
  if (is_read) {
    row.set("version", Value::list_of(versions));
  }
}

}  // namespace provision::stack
