#include "stack/system/installers.hpp"

#include <fmt/core.h>

#include "stack/releases.hpp"
#include "stack/system.hpp"
#include "stack/system/assembly.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

const char* const k_driver_part = "driver";

Value installer_layout(Assembly& assembly, const std::string& name) {
  for (const Value* row : assembly.target.rows("installer_layouts")) {
    if ((*row)["component"].text == name &&
        (!row->has("cuda") || is_in_range(assembly.cuda(), (*row)["cuda"].text))) {
      assembly.target.define("home", assembly.target.fill((*row)["home"]).text);
      return assembly.target.fill(*row);
    }
  }
  throw Error(fmt::format("the catalog does not say how to run the installer of {}", name),
              "add a row of installer_layouts with --catalog");
}

// The recipe's own hash takes the place of the catalog's, and of a signature.
Value installer_keys(const Value& layout, const Value& row, const Value& wanted) {
  Value keys = layout["installer"];
  if (wanted.has("file")) {
    keys.set("source", wanted["file"]);
  } else {
    keys.set("url", Value::of(row["url"].text));
  }
  if (wanted.has("sha256") || row.has("sha256")) {
    keys.set("sha256", Value::of(wanted["sha256"].text_or(row["sha256"].text)));
  } else {
    keys.set("signer", Value::of(row["signer"].text));
  }
  keys.set("as", Value::of("root"));
  return keys;
}

}  // namespace

std::optional<std::vector<Value>> own_installers(const std::string& name, const Site& site) {
  const Value& wanted = site.stack[name];
  if (name != k_driver_part || !(wanted.has("url") || wanted.has("file"))) {
    return std::nullopt;
  }
  const std::string& version = wanted["version"].text;
  if (leading_version(version) != version || !contains(version, ".")) {
    throw Error("a driver's `url` or `file` goes with its exact `version`",
                "give it as NVIDIA does, such as 551.86", wanted.position);
  }
  return std::vector{
      Value::map_of({{"version", wanted["version"]},
                     {"url", wanted["url"]},
                     {"signer", site.catalog.row("installers", "component", name)["signer"]}})};
}

void add_driver_installer(Assembly& assembly, const Component& driver) {
  if (driver.kept) {
    // The run that installed the driver may still owe a reboot.
    assembly.add("reboot", "reboot", Value::map_of({{"after_changes", Value::list_of({})}}),
                 k_driver_part);
    return;
  }
  const Offer offer = require_offer(k_driver_part, driver, "", assembly.target, assembly.site);
  if (!assembly.selection.knows_cards && offer.row.has("source")) {
    assembly.selection.warnings.emplace_back(
        "no card is known, so the driver is the one for GeForce cards; name another in `gpu`");
  }
  assembly.target.define("version", offer.version);
  assembly.add("installer", k_driver_part,
               installer_keys(installer_layout(assembly, k_driver_part), offer.row, driver.wanted),
               k_driver_part);
}

Places add_toolkit_installer(Assembly& assembly, const Component& cuda) {
  const std::string name = "cuda";
  const Value layout = installer_layout(assembly, name);
  Places places{.home = layout["home"].text, .libraries = layout["libraries"].texts()};
  if (cuda.kept && !find_offer(name, cuda, "", assembly.target, assembly.site)) {
    return places;
  }
  const Offer offer = require_offer(name, cuda, "", assembly.target, assembly.site);
  if (offer.row["parts"].texts().empty()) {
    throw Error(fmt::format("the catalog's installer of cuda {} has no `parts`", offer.version),
                "list them: without any, it puts its own driver in the place of yours",
                offer.row.position);
  }
  Value keys = installer_keys(layout, offer.row, {});
  Strings arguments = keys["args"].texts();
  for (const auto& part : offer.row["parts"].texts()) {
    arguments.push_back(part + "_" + assembly.cuda());
  }
  keys.set("args", Value::list_of(arguments));
  places.makers = {assembly.add("installer", name, keys, name,
                                "its parts are named, which leaves its own older driver out")};
  return places;
}

namespace {

Places add_packaged_toolkit(Assembly& assembly, const Component& cuda) {
  const Offer offer = require_offer("cuda", cuda, "", assembly.target, assembly.site);
  const Value row = assembly.target.fill(offer.row);
  if (row["needs_driver"].flag() == true && assembly.forbids_driver()) {
    assembly.selection.warnings.push_back(fmt::format(
        "this system's packages of cuda {} depend on a Linux driver's libraries, which this stack "
        "must not install; unless those are there, take cuda from conda or from tarballs",
        offer.version));
  }
  return {.home = row["home"].text,
          .library_folder = row["home"].text + "/lib64",
          .libraries = row["libraries"].texts(),
          .makers = assembly.install("cuda", offer)};
}

// Windows finds libraries as it finds programs.
void add_windows_paths(Assembly& assembly, const Places& places, const std::string& scope) {
  if (scope == "none" || places.libraries.empty()) {
    return;
  }
  Value keys =
      Value::map_of({{"name", Value::of("cuda")},
                     {"scope", Value::of(scope == "system" ? "machine" : "user")},
                     {"prepend", Value::map_of({{"Path", Value::list_of(places.libraries)}})}});
  if (!places.home.empty()) {
    keys.set("set", Value::map_of({{"CUDA_PATH", Value::of(places.home)}}));
  }
  // The toolkit's installer edits the Path too.
  if (!places.makers.empty()) {
    keys.set("after", Value::list_of(places.makers));
  }
  assembly.add("environment", "paths", keys, "cuda", "programs must find the DLLs");
}

void add_paths(Assembly& assembly, const Places& places) {
  const std::string scope = assembly.site.stack["cuda"]["paths"].text_or("system");
  if (assembly.site.facts.is_windows()) {
    add_windows_paths(assembly, places, scope);
    return;
  }
  Value prepend;
  if (!places.home.empty()) {
    prepend.set("PATH", Value::list_of({places.home + "/bin"}));
  }
  if (!places.libraries.empty()) {
    prepend.set("LD_LIBRARY_PATH", Value::list_of(places.libraries));
  }
  if (scope == "none" || !prepend.is_set()) {
    return;
  }
  Value keys = Value::map_of(
      {{"name", Value::of("cuda")}, {"scope", Value::of(scope)}, {"prepend", prepend}});
  if (!places.home.empty()) {
    keys.set("set", Value::map_of({{"CUDA_HOME", Value::of(places.home)}}));
  }
  assembly.add("environment", "paths", keys, "cuda", "programs must find the toolkit");
}

}  // namespace

void add_toolkit(Assembly& assembly) {
  Places places;
  if (const Component* cuda = assembly.from("system", "cuda")) {
    places = assembly.site.facts.is_windows() ? add_toolkit_installer(assembly, *cuda)
                                              : add_packaged_toolkit(assembly, *cuda);
  } else if (const Component* unpacked = assembly.from("tarball", "cuda")) {
    places = add_toolkit_tarballs(assembly, *unpacked);
  }
  for (const char* name : {"cudnn", "tensorrt"}) {
    if (const Component* packaged = assembly.from("system", name)) {
      if (packaged->kept && !can_install(name, *packaged, assembly.cuda(), assembly.site)) {
        continue;  // It serves, and the catalog does not know its packages.
      }
      assembly.install(
          name, require_offer(name, *packaged, assembly.cuda(), assembly.target, assembly.site));
    } else if (const Component* tarball = assembly.from("tarball", name)) {
      add_library_tarball(assembly, name, *tarball, places);
    }
  }
  add_paths(assembly, places);
  assembly.selection.toolkit_home = places.home;
  assembly.selection.library_folders = places.libraries;
}

}  // namespace provision::stack
