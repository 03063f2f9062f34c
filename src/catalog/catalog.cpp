#include "catalog/catalog.hpp"

#include <fmt/core.h>

#include <array>

#include "catalog/tables.hpp"
#include "host/files.hpp"
#include "packages/system/base_system.hpp"
#include "recipe/conditions.hpp"
#include "recipe/yaml.hpp"
#include "util/embedded.hpp"
#include "util/version_range.hpp"

namespace provision::stack {
namespace {

constexpr auto k_other_components =
    std::to_array<std::string_view>({"python", "cuda", "cudnn", "tensorrt", "driver"});

bool names_system(const Value& distribution, const std::string& os) {
  return std::ranges::any_of(distribution["os"].texts(),
                             [&](const std::string& glob) { return matches_glob(glob, os); });
}

bool have_same_key(const Value& one, const Value& other, const Strings& keys) {
  return std::ranges::all_of(
      keys, [&](const std::string& key) { return one[key].texts() == other[key].texts(); });
}

// A table starts with its name at the beginning of a line.
std::multimap<std::string_view, const EmbeddedFile*> files_by_table() {
  std::multimap<std::string_view, const EmbeddedFile*> files;
  for (const auto& file : embedded_files()) {
    std::string_view rest =
        file.name.starts_with("catalog/") && !file.name.starts_with("catalog/derived/")
            ? file.content
            : "";
    while (!rest.empty()) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (!line.empty() && line.front() != ' ' && line.front() != '#') {
        files.emplace(line.substr(0, line.find(':')), &file);
      }
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
  }
  return files;
}

// A run makes several catalogs, and each file is parsed once for all of them.
std::vector<Value> built_in_rows(const std::string& table) {
  static const auto k_files = files_by_table();
  static std::map<const EmbeddedFile*, Value> parsed_files;
  std::vector<Value> found;
  for (auto [each, end] = k_files.equal_range(table); each != end; ++each) {
    const EmbeddedFile* file = each->second;
    Value& parsed = parsed_files[file];
    if (!parsed.is_set()) {
      Problems problems;
      parsed = recipe::parse_yaml(std::string(file->name), file->content, problems);
      problems.throw_if_any();
    }
    append(found, parsed[table].items);
  }
  return found;
}

// The frameworks are read first, because each of them adds a table.
Frameworks frameworks_with(const std::vector<Value>& files) {
  std::vector<Value> declared;
  Problems problems;
  for (const auto& file : files) {
    if (const Value* table = file.find("frameworks")) {
      recipe::check_shape(*table, rows_shape(frameworks_table()), "'frameworks'", problems);
      append(declared, table->items);
    }
  }
  problems.throw_if_any();
  return with_site_rows(built_in_catalog().frameworks(), declared);
}

}  // namespace

Catalog::Catalog(const std::optional<Path>& site, std::optional<Path> cache)
    : m_cache(std::move(cache)) {
  if (site) {
    m_site = &read_site(*site);
    m_frameworks = m_site->frameworks;
    require_releases();
    require_bases();
  }
}

// A run makes several catalogs, and the same files are parsed once for all of them.
const Catalog::SiteFolder& Catalog::read_site(const Path& folder) {
  static std::map<std::map<std::string, std::string>, SiteFolder> known;
  const host::Files files;
  if (files.follow(folder).type != FileType::directory) {
    throw Error("--catalog " + folder.str() + " is not a folder", "give a folder of .yaml files");
  }
  std::map<std::string, std::string> texts;
  for (const auto& name : files.list(folder)) {
    if (name.ends_with(".yaml") || name.ends_with(".yml")) {
      texts[(folder / name).str()] = files.read(folder / name).value_or("");
    }
  }
  if (const auto found = known.find(texts); found != known.end()) {
    return found->second;
  }
  std::vector<Value> parsed;
  parsed.reserve(texts.size());
  Problems problems;
  for (const auto& [name, text] : texts) {
    parsed.push_back(recipe::parse_yaml(name, text, problems));
  }
  SiteFolder site{.frameworks = frameworks_with(parsed)};
  const recipe::Shape shape = catalog_shape(site.frameworks);
  for (const auto& file : parsed) {
    if (file.is_set()) {
      recipe::check_shape(file, shape, "the catalog", problems);
    }
    for (const auto& row : file["derived"].items) {
      const std::string& name = row["table"].text;
      site.pinned[name] = {name, row["source"].text, row["read"].text, "site", file[name].items};
    }
    for (const auto& table : file.items) {
      if (std::ranges::none_of(file["derived"].items,
                               [&](const Value& row) { return row["table"].text == table.key; })) {
        append(site.tables[table.key], table.items);
      }
    }
  }
  problems.throw_if_any();
  return known[texts] = std::move(site);
}

const DerivedTable& Catalog::derived(const std::string& table) const {
  return m_site != nullptr && m_site->pinned.contains(table) ? m_site->pinned.at(table)
                                                             : read_derived(table, m_cache);
}

void Catalog::require_releases() const {
  for (const auto& each : frameworks()) {
    if (each.packaging != Packaging::wheels) {
      continue;
    }
    if (rows(each.name).empty()) {
      throw Error(fmt::format("the framework {} has no releases", each.name),
                  fmt::format("list them in a table named '{}'", each.name),
                  row("frameworks", "name", each.name).position);
    }
    for (const auto& release : rows(each.name)) {
      const Value& cuda = release["cuda"];
      if (cuda.is_set() && !row("cuda", "version", cuda.text).is_set()) {
        throw Error("the catalog has no cuda " + cuda.text,
                    "name a series that `provision versions` lists, or add a row to 'cuda'",
                    cuda.position);
      }
    }
  }
}

void Catalog::require_bases() const {
  if (!m_site->tables.contains("derivatives")) {
    return;
  }
  for (const auto& derivative : m_site->tables.at("derivatives")) {
    const Value& named = derivative["based_on"];
    const Facts base =
        fresh_facts({Value::map_of({{"os", named["os"]}, {"release", named["release"]}})});
    const bool has_packages = std::ranges::any_of(rows("systems"), [&](const Value& system) {
      Value when = system["when"];
      when.erase("arch");
      return recipe::first_mismatch(when, base) == nullptr;
    });
    if (!has_packages && (base_of(base).os != base.os || !platform(base).is_set())) {
      throw Error(fmt::format("the catalog has no system {} {} to build on", base.os, base.release),
                  "name one from `systems` or `platforms`; for a derivative, name its own base",
                  named.position);
    }
    if (base.is_debian_like() && !named.has("codename")) {
      throw Error("'based_on' needs 'codename' where packages come from apt",
                  "add the suite that apt's sources name, such as bookworm", named.position);
    }
  }
}

const std::vector<Value>& Catalog::rows(std::string_view table) const {
  if (const auto known = m_tables.find(table); known != m_tables.end()) {
    return known->second;
  }
  const std::string name(table);
  std::vector<Value> merged = built_in_rows(name);
  if (!source_of_table(name).empty() &&
      (name != "offers" || m_uses_cached_offers || derived(name).origin != "cache")) {
    const std::vector<Value>& newer = derived(name).rows;
    std::erase_if(merged, [&](const Value& row) {
      return std::ranges::any_of(
          newer, [&](const Value& each) { return each["version"].text == row["version"].text; });
    });
    append(merged, newer);
  }
  if (m_site != nullptr && m_site->tables.contains(name)) {
    const std::vector<Value>& own = m_site->tables.at(name);
    const Strings keys = key_of_table(name);
    for (const auto& row : own) {
      std::erase_if(merged, [&](const Value& other) { return have_same_key(row, other, keys); });
    }
    merged.insert(merged.begin(), own.begin(), own.end());
  }
  return m_tables[name] = std::move(merged);
}

const Value& Catalog::row(std::string_view table, std::string_view key,
                          std::string_view text) const {
  return row_with(rows(table), key, text);
}

const Frameworks& Catalog::frameworks() const {
  if (m_frameworks.empty()) {
    std::ranges::transform(built_in_rows("frameworks"), std::back_inserter(m_frameworks),
                           Framework::from_row);
  }
  return m_frameworks;
}

const Framework* Catalog::framework(std::string_view name) const {
  const auto found = std::ranges::find(frameworks(), name, &Framework::name);
  return found == frameworks().end() ? nullptr : &*found;
}

const Framework& Catalog::framework(Packaging packaging) const {
  return *std::ranges::find(frameworks(), packaging, &Framework::packaging);
}

Strings Catalog::components() const {
  Strings names;
  std::ranges::transform(frameworks(), std::back_inserter(names), &Framework::name);
  names.insert(names.end(), k_other_components.begin(), k_other_components.end());
  return names;
}

bool Catalog::is_component(std::string_view name) const {
  return framework(name) != nullptr || std::ranges::count(k_other_components, name) > 0;
}

bool Catalog::meets_threshold(std::string_view name, std::string_view version) const {
  return VersionRange::parse(Scheme::dotted, row("thresholds", "name", name)["versions"].text)
      .contains(Version::parse(Scheme::dotted, version));
}

Strings Catalog::packages(std::string_view name) const {
  return row("package_names", "name", name)["names"].texts();
}

std::string Catalog::package(std::string_view name, const std::string& major) const {
  return fill_placeholders(packages(name).at(0), {{"major", major}});
}

const Value& Catalog::processor(const Facts& facts) const {
  // A facts file may leave the processor out, and then the usual one is meant.
  return row("processors", "name",
             facts.arch.empty() ? recipe::first_system_of({}).arch : facts.arch);
}

bool Catalog::has_gpu_stacks(const Facts& facts) const {
  return processor(facts)["gpu_stacks"].flag() == true;
}

const Value& Catalog::platform(const Facts& facts) const {
  static const Value k_none;
  const auto find = [&](const Facts& system) -> const Value& {
    const auto& all = rows("platforms");
    const auto found = std::ranges::find_if(all, [&](const Value& each) {
      return each["os"].text == system.os &&
             (system.release + ".").starts_with(each["release"].text + ".");
    });
    return found == all.end() ? k_none : *found;
  };
  const Value& own = find(facts);
  return own.is_set() || facts.release.empty() ? own : find(base_of(facts));
}

Facts Catalog::base_of(const Facts& facts) const {
  return base_system(facts, rows("derivatives"));
}

Facts Catalog::fresh_facts(const std::vector<Value>& targets) const {
  Facts facts = recipe::first_system_of(targets);
  const Facts base = base_of(facts);
  const std::string major = base.release.substr(0, base.release.find('.'));
  for (const auto& each : rows("distributions")) {
    if (names_system(each, base.os) && each["release"].text_or(major) == major) {
      facts.package_manager = each["package_manager"].text;
      break;
    }
  }
  return completed(facts);
}

Facts Catalog::completed(Facts facts) const {
  for (const auto& each : rows("distributions")) {
    const bool is_named = names_system(each, facts.os);
    if (const auto first = parse_number(each["dnf5_from"].text); first && is_named) {
      const std::string major = facts.release.substr(0, facts.release.find('.'));
      facts.dnf5 = facts.dnf5 || parse_number(major).value_or(0) >= *first;
    }
    const auto is_like = [&](const std::string& os) { return names_system(each, os); };
    if (facts.dkms_certificate.empty() &&
        (is_named || std::ranges::any_of(facts.os_like, is_like))) {
      facts.dkms_certificate = each["dkms_certificate"].text;
    }
  }
  return facts;
}

CatalogRows catalog_rows(const std::optional<Path>& site) {
  return [site](std::string_view table) {
    const Catalog catalog(site);
    return catalog.rows(table);
  };
}

const Catalog& built_in_catalog() {
  static const Catalog k_built_in(std::nullopt);
  return k_built_in;
}

}  // namespace provision::stack
