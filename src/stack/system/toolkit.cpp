#include <fmt/core.h>

#include "stack/system.hpp"
#include "stack/system/assembly.hpp"
#include "stack/system/installers.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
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
