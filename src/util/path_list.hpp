#pragma once

#include <functional>
#include <optional>

#include "util/path.hpp"
#include "util/text.hpp"

// The text of Windows's environment variables: %NAME% references, and folders with ";" between.
namespace provision {

struct TextPart {
  std::string text;  // A reference's is the name alone.
  bool is_reference = false;
};

// A % that starts no reference stays text, as in "50%" and "a%20b%20c".
std::vector<TextPart> split_references(std::string_view text);
bool has_reference(std::string_view text);

using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

// A reference to what is not set stays as it is.
std::string expand_references(std::string_view text, const VariableLookup& lookup);

// Entries as they are spelled, empty ones too, so that joining them with ";" gives `text` back.
// A ";" between quotes separates nothing.
Strings split_path_list(std::string_view text);
// The folder that an entry names, without its quotes and the blanks around it.
std::string folder_of_entry(std::string_view entry, const VariableLookup& lookup);
// Leaves out what is no absolute path.
std::vector<Path> folders_of(const Strings& entries, const VariableLookup& lookup);

struct PathListEdit {
  Strings prepend;
  Strings append;
  Strings remove;
  Strings may_lead;  // Folders that may stay ahead of `prepend`, as others want them first too.
};

// Each added folder is there once, in the spelling that it had. All other entries stay as they are.
std::string edit_path_list(std::string_view text, const PathListEdit& edit,
                           const VariableLookup& lookup);

// As Windows counts it, in UTF-16 units.
size_t windows_length(std::string_view text);

}  // namespace provision
