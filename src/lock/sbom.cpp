#include "lock/sbom.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "fetch/url.hpp"
#include "host/system.hpp"
#include "util/json_depth.hpp"

namespace provision::lock {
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
