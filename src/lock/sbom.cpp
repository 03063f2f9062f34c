#include "lock/sbom.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/plan/plan.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "packages/system/manager.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::lock {
namespace {

class InventoryTaker {
 public:
  InventoryTaker(const Lock* lock, const Services& services)
      : m_lock(lock), m_services(services), m_machine(services.machine) {}

  std::vector<InstalledItem> run(const Goals& goals) {
    if (!m_machine.facts.package_manager.empty()) {
      add_packages({system_manager(m_machine.facts), PackageTransaction{}}, m_machine.self, "");
    }
    for (const auto& goal : goals) {
      const Wants wants = goal->wants();
      if (wants.packages && wants.packages->get_if<PackageTransaction>() == nullptr) {
        add_packages(*wants.packages, goal->outline.user, goal->outline.id);
      } else if (!wants.packages && !goal->absent && goal->outline.kind != "image") {
        add_downloads(*goal, wants);
      }
    }
    return m_items;
  }

 private:
  // Several steps may install in one place, and each may know the hashes of other packages.
  void add_packages(const Transaction& transaction, const User& user, const std::string& step) {
    const PackageManager& manager = transaction.manager();
    for (auto& found : manager.installed(transaction, user, m_services)) {
      const PackageChange change{.name = found.name, .to = found.version};
      const auto [place, is_new] = m_places.emplace(
          Strings{found.type, found.name, found.version, found.place}, m_items.size());
      if (is_new) {
        found.name.resize(std::min(found.name.find(':'), found.name.size()));
        m_items.push_back(std::move(found));
      }
      InstalledItem& item = m_items[place->second];
      if (const auto locked = m_lock != nullptr && item.sha256.empty()
                                  ? m_lock->packages_for(step, manager.name(), {change})
                                  : std::nullopt) {
        item.sha256 = locked->front().file.sha256.hex();
        item.hash_source = "lock";
      }
    }
  }

  void add_downloads(const Goal& goal, Wants wants) {
    for (const auto& url :
         m_lock != nullptr && goal.outline.kind == "installer" ? wants.unhashed : Strings{}) {
      if (const auto file = m_lock->file_at(url)) {
        wants.files.push_back(*file);
      }
    }
    if (wants.files.empty() || look_at(goal, m_services).changes()) {
      return;
    }
    for (const auto& file : wants.files) {
      m_items.push_back(
          {"generic",
           fetch::display_name(file.url),
           "",
           {{"checksum", "sha256:" + file.sha256.hex()},
            {"download_url",
             file.url.starts_with("file:") ? "" : without_login(hide_credentials(file.url))}},
           file.sha256.hex(),
           "recipe",
           goal.places.empty() ? "" : goal.places.front().str()});
    }
  }

  const Lock* m_lock;
  const Services& m_services;
  const Machine& m_machine;
  std::map<Strings, size_t> m_places;  // Each value is an index in m_items.
  std::vector<InstalledItem> m_items;
};

}  // namespace

std::vector<InstalledItem> take_inventory(const Goals& goals, const Lock* lock,
                                          const Services& services) {
  return InventoryTaker(lock, services).run(goals);
}

namespace {

using OrderedJson = nlohmann::ordered_json;

std::string encoded(std::string_view text) {
  return replace_all(replace_all(fetch::percent_encode(text), "/", "%2F"), "%3A", ":");
}

// The format follows github.com/package-url/purl-spec.
std::string package_url(InstalledItem item, const Facts& facts) {
  const bool is_of_system = item.type == "deb" || item.type == "rpm";
  if (const size_t colon = item.version.find(':');
      item.type == "rpm" && colon != std::string::npos) {
    item.qualifiers["epoch"] = item.version.substr(0, colon);
    item.version.erase(0, colon + 1);
  }
  Strings qualifiers;
  for (const auto& [name, value] : item.qualifiers) {
    if (!value.empty()) {
      qualifiers.push_back(name + "=" + encoded(value));
    }
  }
  return fmt::format("pkg:{}/{}{}{}{}", item.type, is_of_system ? encoded(facts.os) + "/" : "",
                     encoded(item.name), item.version.empty() ? "" : "@" + encoded(item.version),
                     qualifiers.empty() ? "" : "?" + join(qualifiers, "&"));
}

OrderedJson component_of(const InstalledItem& item, const Facts& facts) {
  const std::string url = package_url(item, facts);
  OrderedJson json{{"type", item.type == "generic" ? "file" : "library"},
                   {"bom-ref", item.place.empty() ? url : url + " in " + item.place},
                   {"name", item.name}};
  if (!item.version.empty()) {
    json["version"] = item.version;
  }
  json["purl"] = url;
  constexpr size_t k_digits = 64;
  if (item.sha256.size() == k_digits &&
      item.sha256.find_first_not_of("0123456789abcdef") == std::string::npos) {
    json["hashes"].push_back({{"alg", "SHA-256"}, {"content", item.sha256}});
    json["properties"].push_back({{"name", "provision:hash-source"}, {"value", item.hash_source}});
  }
  if (!item.place.empty()) {
    json["properties"].push_back({{"name", "provision:location"}, {"value", item.place}});
  }
  return json;
}

bool has_only_keys(const OrderedJson& json, const Strings& keys) {
  return json.is_object() && std::ranges::count_if(keys, [&](const auto& key) {
                               return json.contains(key);
                             }) == std::ssize(json);
}

}  // namespace

bool is_own_sbom(std::string_view text) {
  const auto json = parse_leniently<OrderedJson>(text);
  const OrderedJson::json_pointer tool("/metadata/tools/components/0/name");
  const auto is_own = [](const OrderedJson& component) {
    return has_only_keys(component, {"type", "bom-ref", "name", "version", "description", "purl",
                                     "hashes", "properties"});
  };
  return has_only_keys(json, {"bomFormat", "specVersion", "version", "metadata", "components"}) &&
         json.contains(tool) && json.at(tool) == "provision" &&
         has_only_keys(json.at("metadata"), {"timestamp", "tools", "component"}) &&
         json.contains("components") && std::ranges::all_of(json.at("components"), is_own);
}

std::string write_sbom(const std::string& recipe, const std::vector<InstalledItem>& items,
                       const Facts& facts, const std::string& version) {
  OrderedJson components = OrderedJson::array();
  components.push_back({{"type", "operating-system"},
                        {"bom-ref", "system"},
                        {"name", facts.os},
                        {"version", facts.release},
                        {"description", facts.description}});
  std::map<std::string, OrderedJson> sorted;
  for (const auto& item : items) {
    const OrderedJson component = component_of(item, facts);
    sorted[component.at("bom-ref")] = component;
  }
  for (const auto& entry : sorted) {
    components.push_back(entry.second);
  }
  const OrderedJson tool{{"type", "application"}, {"name", "provision"}, {"version", version}};
  const OrderedJson metadata{
      {"timestamp", host::utc_timestamp()},
      {"tools", {{"components", OrderedJson::array({tool})}}},
      {"component", {{"type", "platform"}, {"bom-ref", "recipe"}, {"name", recipe}}}};
  const OrderedJson document{{"bomFormat", "CycloneDX"},
                             {"specVersion", "1.6"},
                             {"version", 1},
                             {"metadata", metadata},
                             {"components", components}};
  return document.dump(2, ' ', true, OrderedJson::error_handler_t::replace) + "\n";
}

}  // namespace provision::lock
