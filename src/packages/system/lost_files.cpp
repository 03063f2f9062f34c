#include "packages/system/lost_files.hpp"

#include <array>

namespace provision {

bool is_needed_file(std::string_view path) {
  constexpr auto k_programs =
      std::to_array<std::string_view>({"/usr/", "/bin/", "/sbin/", "/lib", "/opt/"});
  constexpr std::string_view k_share = "share/";
  constexpr auto k_reading_matter =
      std::to_array<std::string_view>({"doc", "man", "info", "locale", "i18n", "help", "gtk-doc",
                                       "licenses", "lintian", "bug", "groff"});
  if (std::ranges::none_of(k_programs, [&](auto top) { return path.starts_with(top); }) ||
      path.ends_with(".pyc")) {
    return false;
  }
  for (size_t slash = 0; slash != std::string_view::npos; slash = path.find('/')) {
    path.remove_prefix(slash + 1);
    const auto is_next = [&](auto name) { return path.substr(k_share.size()).starts_with(name); };
    if (path.starts_with(".build-id") || path.starts_with("__pycache__") ||
        (path.starts_with(k_share) && std::ranges::any_of(k_reading_matter, is_next))) {
      return false;
    }
  }
  return true;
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
  Strings sample;
  sample.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string& path = paths[i * paths.size() / count];
    sample.push_back(path.substr(path.starts_with('/') ? 1 : 0));
  }
  std::vector<FileState> states(count);
  best_effort([&] { states = files.inspect_each(Path(), sample); });
  std::optional<Path> lost;
  // Each that was not seen is looked at alone, since a folder that this user may not enter does not
  // count as lost.
  for (size_t i = 0; i < count && !lost; ++i) {
    if (!states[i].exists()) {
      best_effort([&] {
        const Path path = Path() / sample[i];
        if (!files.inspect(path).exists() && !is_excused(path)) {
          lost = path;
        }
      });
    }
  }
  return lost;
}

}  // namespace provision
