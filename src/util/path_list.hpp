#pragma once

#include <functional>
#include <optional>

#include "util/path.hpp"
#include "util/text.hpp"

// These functions handle Windows's environment variables, which hold %NAME% references and lists of
// folders separated by ";".
namespace provision {

struct TextPart {
  std::string text;  // For a reference, this is the name alone.
  bool is_reference = false;
};

// A % that starts no reference stays text, as in "50%" and "a%20b%20c".
std::vector<TextPart> split_references(std::string_view text);
bool has_reference(std::string_view text);

using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

// A reference to an unset variable stays as it is.
std::string expand_references(std::string_view text, const VariableLookup& lookup);

// Entries keep their spelling, and empty ones stay, so joining them with ";" gives `text` back. A
// ";" between quotes separates nothing.
Strings split_path_list(std::string_view text);
// Returns the folder that an entry names, without its quotes and the blanks around it.
std::string folder_of_entry(std::string_view entry, const VariableLookup& lookup);
// Entries that are not absolute paths are left out.
std::vector<Path> folders_of(const Strings& entries, const VariableLookup& lookup);

struct PathListEdit {
  Strings prepend;
  Strings append;
  Strings remove;
  // These may stay ahead of `prepend`, since other resources want them first too.
  Strings may_lead;
};

// Each added folder is there once, in the spelling that it had. All other entries stay as they are.
std::string edit_path_list(std::string_view text, const PathListEdit& edit,
                           const VariableLookup& lookup);

// Windows counts a length in UTF-16 units.
size_t windows_length(std::string_view text);

}  // namespace provision
