#include "cli/configuration.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "engine/keys.hpp"
#include "fetch/url.hpp"
#include "host/accounts.hpp"
#include "host/probe.hpp"
#include "host/system.hpp"
#include "recipe/yaml.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

using host::environment_variable;

recipe::Shape configuration_shape() {
  using namespace recipe::shapes;
  return record({
      key("mirrors", map(url_shape(), url_shape()), "As --mirror."),
      key("proxy", text(), "As --proxy."),
      key("ca_file", text(), "As --ca-file."),
      key("catalog", text(), "As --catalog."),
      key("cache_dir", text(), "As --cache-dir."),
      key("state_dir", text(), "As --state-dir."),
  });
}

bool has_any_variable(const Strings& names) {
  return std::ranges::any_of(
      names, [](const auto& name) { return environment_variable(name).has_value(); });
}

// A mirror decides what is installed, so root uses no file that another user could have written.
bool is_trusted(const Path& file) {
  constexpr uint32_t k_others_write = 0022;
  if (host::is_windows() || !host::current_user().is_root()) {
    return true;
  }
  const FileState state = host::Files().follow(file);
  return state.uid == 0 && (state.mode.bits & k_others_write) == 0;
}

std::vector<Path> usual_files() {
  const bool windows = host::is_windows();
  const auto own = environment_variable(windows ? "APPDATA" : "XDG_CONFIG_HOME");
  const auto home = environment_variable("HOME");
  // ProgramData is avoided, because any user can make a folder there.
  const std::string site = windows ? environment_variable("ProgramFiles").value_or("") : "/etc";
  const host::Files files;
  std::vector<Path> found;
  for (const auto& folder : {own.value_or(home ? *home + "/.config" : ""), site}) {
    if (!Path::is_absolute(folder)) {
      continue;
    }
    const Path file = Path(folder) / "provision/config.yaml";
    if (!host::Probe(files).has(file.str())) {
      continue;
    }
    if (is_trusted(file)) {
      found.push_back(file);
    } else if (folder == site) {
      throw Error(fmt::format("another user can write {}, so root does not use it", file.str()),
                  "make it root's, with mode 0644");
    }
  }
  return found;
}

// Relative paths start at `folder`, or at the working folder if that is unset.
void add_defaults(Options& options, const Value& values, const std::optional<Path>& folder) {
  const auto fill = [&](std::optional<Path>& path, const char* key) {
    if (!path && values.has(key)) {
      const User self = host::current_user();
      const std::string text = replace_all(values[key].text, "$USER", self.name);
      const std::string whole = text.starts_with("~/") ? (self.home / text.substr(2)).str() : text;
      path = folder ? *folder / whole : absolute(whole);
    }
  };
  Network& network = options.network;
  // If two mirrors have the same prefix, the first one wins.
  for (const auto& mirror : values["mirrors"].items) {
    network.mirrors.push_back({mirror.key, mirror.text});
  }
  if (network.http_proxy.empty()) {
    network.http_proxy = network.https_proxy = values["proxy"].text;
  }
  options.has_sites_catalog = options.has_sites_catalog || !options.catalog;
  fill(network.ca_file, "ca_file");
  fill(options.catalog, "catalog");
  fill(options.cache_directory, "cache_dir");
  fill(options.state_directory, "state_dir");
}

Value from_environment() {
  Value values;
  for (const auto& [key, name] :
       {std::pair{"proxy", "PROVISION_PROXY"}, std::pair{"ca_file", "PROVISION_CA_FILE"},
        std::pair{"catalog", "PROVISION_CATALOG"}, std::pair{"cache_dir", "PROVISION_CACHE_DIR"},
        std::pair{"state_dir", "PROVISION_STATE_DIR"}}) {
    if (const auto value = environment_variable(name)) {
      values.set(key, Value::of(*value));
    }
  }
  Value mirrors;
  for (const auto& pair : split_words(environment_variable("PROVISION_MIRROR").value_or(""))) {
    const size_t equals = std::min(pair.find('='), pair.size() - 1);
    try {
      fetch::require_url(pair.substr(0, equals));
      fetch::require_url(pair.substr(equals + 1));
    } catch (const Error&) {
      throw Error(fmt::format("PROVISION_MIRROR takes FROM=TO, not '{}'", pair),
                  "join two addresses with '=', and put blanks between pairs");
    }
    mirrors.set(pair.substr(0, equals), Value::of(pair.substr(equals + 1)));
  }
  values.set("mirrors", mirrors);
  return values;
}

Value from_file(const Path& file) {
  Problems problems;
  Value values = recipe::parse_yaml(
      file.str(), host::read_input(file.str(), limits::k_recipe_size.most), problems);
  if (values.is_set()) {
    recipe::check_shape(values, configuration_shape(), "the configuration", problems);
  }
  problems.throw_if_any();
  // The standard proxy and certificate variables override the file.
  if (has_any_variable(
          {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})) {
    values.erase("proxy");
  }
  if (has_any_variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})) {
    values.erase("ca_file");
  }
  return values;
}

}  // namespace

void add_configured_defaults(Options& options) {
  add_defaults(options, from_environment(), std::nullopt);
  const auto named = environment_variable("PROVISION_CONFIG");
  for (const auto& file : named ? std::vector{absolute(*named)} : usual_files()) {
    add_defaults(options, from_file(file), file.parent());
  }
  for (const auto& mirror : options.network.mirrors) {
    keep_channel_token(mirror.to);
  }
}

}  // namespace provision::cli
