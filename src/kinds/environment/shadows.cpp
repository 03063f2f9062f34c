#include "kinds/environment/shadows.hpp"

#include <fmt/core.h>

namespace provision {
namespace {

// A DLL may be a gigabyte in size, but its header holds its link time and its checksum.
bool are_alike(const Path& one, const Path& other, const host::FileView& files) {
  constexpr size_t k_header = 4096;
  if (files.follow(one).size != files.follow(other).size) {
    return false;
  }
  // For a file that is yet to be unpacked, only the hash is known.
  return files.read_start(one, k_header) == files.read_start(other, k_header) ||
         files.hash(one) == files.hash(other);
}

// Windows stops at the first match, so each name that is found in `earlier` leaves `names`.
Strings take_shadowed(Strings& names, const Path& folder, const Path& earlier,
                      const host::FileView& files) {
  Strings shadowed;
  for (const auto& name : Strings(names)) {
    if (files.follow(earlier / name).type == FileType::regular) {
      std::erase(names, name);
      if (!are_alike(earlier / name, folder / name, files)) {
        shadowed.push_back(name);
      }
    }
  }
  return shadowed;
}

}  // namespace

Strings shadow_warnings(const PathListEdit& edit, const WindowsVariables& variables,
                        const host::FileView& files) {
  const auto search = folders_of(split_path_list(variables.in_new_terminal("Path").value_or("")),
                                 variables.lookup());
  Strings added = edit.prepend;
  append(added, edit.append);
  Strings warnings;
  Problems unreadable;  // Windows skips unreadable folders too.
  for (const auto& folder : folders_of(added, variables.lookup())) {
    Strings names;
    unreadable.attempt({}, [&] { names = files.list(folder); });
    std::erase_if(names, [](const auto& name) { return !to_lower(name).ends_with(".dll"); });
    for (auto earlier = search.begin(); earlier != search.end() && *earlier != folder; ++earlier) {
      Strings shadowed;
      unreadable.attempt({}, [&] { shadowed = take_shadowed(names, folder, *earlier, files); });
      if (!shadowed.empty()) {
        warnings.push_back(fmt::format(
            "{} comes before {} on the Path and shadows it with another version of {}; take it off "
            "the Path, or put it later",
            earlier->str(), folder.str(), join(shadowed, ", ")));
      }
    }
  }
  return warnings;
}

}  // namespace provision
