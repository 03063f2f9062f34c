#include "catalog/catalog.hpp"

#include "catalog/tables.hpp"
#include "host/files.hpp"
#include "packages/pip/command.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"
#include "util/embedded.hpp"

namespace provision::stack {
namespace {

bool have_same_key(const Value& one, const Value& other, const Strings& keys) {
  return std::ranges::all_of(
      keys, [&](const std::string& key) { return one[key].texts() == other[key].texts(); });
}

bool defines(const EmbeddedFile& file, const std::string& table) {
  return file.name.starts_with("catalog/") &&
         (file.content.starts_with(table + ":") || contains(file.content, "\n" + table + ":"));
}

}  // namespace

Catalog::Catalog(const std::optional<Path>& site) {
  if (!site) {
    return;
  }
  const host::Files files;
  if (files.follow(*site).type != FileType::directory) {
    throw Error("--catalog " + site->str() + " is not a folder", "give a folder of .yaml files");
  }
  const recipe::Shape shape = catalog_shape();
  Problems problems;
  for (const auto& name : files.list(*site)) {
    if (!name.ends_with(".yaml") && !name.ends_with(".yml")) {
      continue;
    }
    const Path path = *site / name;
    const Value file = recipe::parse_yaml(path.str(), files.read(path).value_or(""), problems);
    if (file.is_set()) {
      recipe::check_shape(file, shape, "the catalog", problems);
    }
    for (const auto& table : file.items) {
      append(m_site[table.key], table.items);
    }
  }
  problems.throw_if_any();
}

std::vector<Value> Catalog::built_in_rows(const std::string& table) const {
  std::vector<Value> found;
  for (const auto& file : embedded_files()) {
    if (!defines(file, table)) {
      continue;
    }
    Value& parsed = m_files[file.name];
    if (!parsed.is_set()) {
      Problems problems;
      parsed = recipe::parse_yaml(std::string(file.name), file.content, problems);
      problems.throw_if_any();
    }
    append(found, parsed[table].items);
  }
  return found;
}

const std::vector<Value>& Catalog::rows(std::string_view table) const {
  if (const auto known = m_tables.find(table); known != m_tables.end()) {
    return known->second;
  }
  const std::string name(table);
  std::vector<Value> merged = built_in_rows(name);
  if (const auto site = m_site.find(name); site != m_site.end()) {
    const Strings keys = key_of_table(name);
    for (const auto& own : site->second) {
      std::erase_if(merged, [&](const Value& other) { return have_same_key(own, other, keys); });
    }
    merged.insert(merged.begin(), site->second.begin(), site->second.end());
  }
  return m_tables[name] = std::move(merged);
}

const Value& Catalog::row(std::string_view table, std::string_view key,
                          std::string_view text) const {
  static const Value k_none;
  const auto& all = rows(table);
  const auto found =
      std::ranges::find_if(all, [&](const Value& each) { return each[key].text == text; });
  return found == all.end() ? k_none : *found;
}

Micromamba Catalog::micromamba(const Facts& facts) const {
  const auto download = [](const Value& found) {
    return Download{found["url"].text, Sha256::parse(found["sha256"].text),
                    parse_number(found["size"].text)};
  };
  if (facts.is_windows()) {
    return {download(row("windows_micromamba", "package", "micromamba")),
            download(row("windows_micromamba", "package", "vc14_runtime"))};
  }
  const Value& found = row("micromamba", "arch", facts.arch);
  if (!found.is_set()) {
    throw Error("there is no conda here, and the catalog has no micromamba for " + facts.arch,
                "install conda or micromamba, or add a row with --catalog");
  }
  return {download(found)};
}

UvRelease Catalog::uv(const Facts& facts) const {
  const Value& own = row("uv", "arch", facts.arch);
  // What a release supports is the same on every processor.
  const Value& found = own.is_set() ? own : rows("uv").front();
  UvRelease release{found["version"].text, std::nullopt, found["least"].text, found["python"].text};
  if (own.is_set()) {
    release.wheel = {std::string(k_pypi) + "/uv/", Sha256::parse(own["sha256"].text),
                     parse_number(own["size"].text), own["file"].text};
  }
  return release;
}

Facts Catalog::fresh_facts(const std::vector<Value>& targets) const {
  Facts facts = recipe::first_system_of(targets);
  const std::string major = facts.release.substr(0, facts.release.find('.'));
  const auto names_it = [&](const std::string& glob) { return matches_glob(glob, facts.os); };
  for (const auto& each : rows("distributions")) {
    if (std::ranges::any_of(each["os"].texts(), names_it) &&
        each["release"].text_or(major) == major) {
      facts.package_manager = each["package_manager"].text;
      break;
    }
  }
  return facts;
}

}  // namespace provision::stack
