#include "packages/system/lost_files.hpp"

#include <array>

namespace provision {

bool is_needed_file(std::string_view path) {
  constexpr auto k_programs =
      std::to_array<std::string_view>({"/usr/", "/bin/", "/sbin/", "/lib", "/opt/"});
  constexpr auto k_reading_matter = std::to_array<std::string_view>(
      {"/share/doc", "/share/man", "/share/info", "/share/locale", "/share/i18n", "/share/help",
       "/share/gtk-doc", "/share/licenses", "/share/lintian", "/share/bug", "/share/groff",
       "/.build-id", "/__pycache__"});
  return std::ranges::any_of(k_programs, [&](auto top) { return path.starts_with(top); }) &&
         !path.ends_with(".pyc") &&
         std::ranges::none_of(k_reading_matter, [&](auto part) { return contains(path, part); });
}

Strings packages_relied_on(const PackageTransaction& transaction,
                           const PackageDatabase& installed) {
  Strings globs;
  for (const auto& request : transaction.requests) {
    if (!request.absent) {
      globs.push_back(request.name);
      append(globs, request.set);
    }
  }
  Strings names;
  for (const auto& name : installed.with_dependencies(globs, Recommends::left_out)) {
    if (installed.find(name)->installed) {
      names.push_back(name);
    }
  }
  return names;
}

std::optional<Path> first_lost(const Strings& paths, size_t most, const host::FileView& files,
                               const std::function<bool(const Path&)>& is_excused) {
  const size_t count = std::min(paths.size(), most);
  std::optional<Path> lost;
  Problems unreadable;  // A folder that this user may not enter does not count as lost.
  for (size_t i = 0; i < count && !lost; ++i) {
    unreadable.attempt({}, [&] {
      const Path path = Path() / paths[i * paths.size() / count];
      if (!files.inspect(path).exists() && !is_excused(path)) {
        lost = path;
      }
    });
  }
  return lost;
}

}  // namespace provision
