#pragma once

#include "stack/system/assembly.hpp"

namespace provision::stack {

// The toolkit and its libraries end up in these places.
struct Places {
  std::string home;            // It is empty where the toolkit lies among the system's own files.
  std::string library_folder;  // It lies in `home`.
  Strings libraries;           // The loader does not know these folders.
  Strings makers;              // The resources with these ids make `home`.
};

Places add_toolkit_tarballs(Assembly& assembly, const Component& cuda);
// `name` is "cudnn" or "tensorrt".
void add_library_tarball(Assembly& assembly, const std::string& name, const Component& component,
                         Places& places);

}  // namespace provision::stack
