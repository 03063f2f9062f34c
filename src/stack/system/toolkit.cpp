#include "stack/system/assembly.hpp"
#include "stack/system/manifest.hpp"

namespace provision::stack {
namespace {

// Where the toolkit and the libraries beside it end up.
struct Places {
  std::string home;  // Empty where the toolkit lies among the system's own files.
  Strings libraries;
  Strings packages;  // Ids of the resources that make `home`.
};

Value tarball_source(const Component& component, const Offer& offer) {
  const Value& wanted = component.wanted;
  if (wanted.has("file")) {
    return Value::map_of({{"source", wanted["file"]}, {"sha256", offer.row["sha256"]}});
  }
  return Value::map_of({{"url", Value::of(wanted["url"].text_or(offer.row["url"].text))},
                        {"sha256", offer.row["sha256"]}});
}

void add_tarball(Assembly& assembly, const std::string& name, const Component& component,
                 Places& places) {
  Target& target = assembly.target;
  const Offer offer = require_offer(name, component, assembly.cuda(), target, assembly.site);
  target.define("version", offer.version);
  target.define("home", places.home.empty() ? "/opt/" + name + "-" + offer.version : places.home);
  const Value layout = target.fill(layout_of(name, target));
  for (Value keys : layout["unpack"].items) {
    for (const auto& key : tarball_source(component, offer).items) {
      keys.set(key.key, key);
    }
    if (!places.packages.empty()) {
      keys.set("after", Value::list_of(places.packages));
    }
    assembly.add("archive", name, keys, name);
  }
  if (!includes(places.libraries, layout["libraries"].text)) {
    places.libraries.push_back(layout["libraries"].text);
  }
}

void add_paths(Assembly& assembly, const Places& places) {
  const std::string scope = assembly.site.stack["cuda"]["paths"].text_or("system");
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
    const Offer offer = require_offer("cuda", *cuda, "", assembly.target, assembly.site);
    const Value row = assembly.target.fill(offer.row);
    places = {row["home"].text, row["libraries"].texts(), assembly.install("cuda", offer)};
  }
  for (const char* name : {"cudnn", "tensorrt"}) {
    if (const Component* packaged = assembly.from("system", name)) {
      assembly.install(
          name, require_offer(name, *packaged, assembly.cuda(), assembly.target, assembly.site));
    } else if (const Component* tarball = assembly.from("tarball", name)) {
      add_tarball(assembly, name, *tarball, places);
    }
  }
  add_paths(assembly, places);
  assembly.selection.toolkit_home = places.home;
  assembly.selection.library_folders = places.libraries;
}

}  // namespace provision::stack
