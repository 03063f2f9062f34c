#include "fetch/entry_name.hpp"

#include <fmt/core.h>

#include "util/error.hpp"
#include "util/windows_names.hpp"

namespace provision::fetch {

bool leads_outside(std::string_view name) {
  // To Windows, a backslash separates too.
  const std::string slashed = replace_all(name, "\\", "/");
  return slashed.starts_with('/') || includes(split(slashed, '/'), "..");
}

std::string tidy_name(std::string_view name) {
  return (Path() / name).str().substr(1);
}

Strings folders_above(std::string_view name) {
  Strings folders;
  for (size_t at = name.find('/'); at != std::string_view::npos; at = name.find('/', at + 1)) {
    folders.emplace_back(name.substr(0, at));
  }
  return folders;
}

void refuse_entry(std::string_view name, std::string_view reason) {
  throw Error(fmt::format("the archive's entry '{}' {}", printable(name), reason),
              "such an archive is refused as a whole: check where it comes from");
}

void require_tree(const EntriesByName& entries) {
  for (const auto& [name, entry] : entries) {
    for (const auto& folder : folders_above(name)) {
      const auto found = entries.find(folder);
      if (found == entries.end() || found->second.type == FileType::directory) {
        continue;
      }
      refuse_entry(name, found->second.type == FileType::link
                             ? fmt::format("lies below the link '{}', and could land outside the "
                                           "destination",
                                           printable(folder))
                             : fmt::format("lies below the file '{}'", printable(folder)));
    }
  }
}

void require_windows_names(const EntriesByName& all, const EntriesByName& chosen) {
  for (const auto& [name, entry] : all) {
    for (const auto& part : split(name, '/')) {
      if (const std::string fault = windows_name_fault(part); !fault.empty()) {
        refuse_entry(name, fmt::format("cannot be on Windows: '{}' {}", printable(part), fault));
      }
    }
  }
  std::map<std::string, const ArchiveEntry*> folded;
  for (const auto& [name, entry] : chosen) {
    if (entry.type == FileType::link) {
      refuse_entry(name, "is a symbolic link, which is not unpacked on Windows");
    }
    const ArchiveEntry& first = *folded.try_emplace(fold_case(name), &entry).first->second;
    if (&first != &entry) {
      refuse_entry(name, fmt::format("differs only by case from '{}', which on Windows is the same",
                                     printable(first.name)));
    }
  }
}

}  // namespace provision::fetch
