#include "util/path_list.hpp"

#include "util/error.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

// A name may hold brackets, as "ProgramFiles(x86)" does.
bool is_reference_name(std::string_view name) {
  return is_word(name, "_()-.") && !parse_number(name.substr(0, 1));
}

// A matcher tells whether two entries name the same folder.
class Matcher {
 public:
  explicit Matcher(const VariableLookup& lookup) : m_lookup(lookup) {}

  [[nodiscard]] std::string key_of(std::string_view entry) const {
    std::string key = fold_case(replace_all(folder_of_entry(entry, m_lookup), "/", "\\"));
    // "C:" alone is that drive's current folder, so "C:\" keeps its backslash.
    while (key.size() > 1 && key.ends_with('\\') && !key.ends_with(":\\")) {
      key.pop_back();
    }
    return key;
  }

  [[nodiscard]] bool holds(const Strings& entries, const std::string& folder) const {
    return find(entries, folder) != entries.end();
  }

  [[nodiscard]] Strings::const_iterator find(const Strings& entries,
                                             const std::string& folder) const {
    const std::string key = key_of(folder);
    return std::ranges::find_if(entries, [&](const auto& entry) { return key_of(entry) == key; });
  }

 private:
  const VariableLookup& m_lookup;
};

std::string entry_for(const std::string& folder) {
  return contains(folder, ";") ? '"' + folder + '"' : folder;
}

bool leads(const Strings& entries, const Strings& wanted, const Strings& may_lead,
           const Matcher& matcher) {
  size_t found = 0;
  for (auto entry = entries.begin(); entry != entries.end() && found < wanted.size(); ++entry) {
    if (*entry == wanted[found]) {
      ++found;
    } else if (!matcher.holds(may_lead, *entry)) {
      return false;
    }
  }
  return found == wanted.size();
}

void put_first(Strings& entries, const PathListEdit& edit, const Matcher& matcher) {
  Strings first;
  for (const auto& folder : edit.prepend) {
    if (!matcher.holds(first, folder)) {
      const auto stored = matcher.find(entries, folder);
      first.push_back(stored == entries.end() ? entry_for(folder) : *stored);
    }
  }
  if (!leads(entries, first, edit.may_lead, matcher)) {
    std::erase_if(entries, [&](const auto& entry) { return includes(first, entry); });
    entries.insert(entries.begin(), first.begin(), first.end());
  }
}

// Folders go before a closing ";", so that removing them again restores the text.
void put_last(Strings& entries, const Strings& folders, const Matcher& matcher) {
  for (const auto& folder : folders) {
    if (!matcher.holds(entries, folder)) {
      const bool is_closed = !entries.empty() && entries.back().empty();
      entries.insert(entries.end() - (is_closed ? 1 : 0), entry_for(folder));
    }
  }
}

}  // namespace

std::vector<TextPart> split_references(std::string_view text) {
  std::vector<TextPart> parts;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = text[at] == '%' ? text.find('%', at + 1) : std::string_view::npos;
    if (end != std::string_view::npos && is_reference_name(text.substr(at + 1, end - at - 1))) {
      parts.push_back({std::string(text.substr(at + 1, end - at - 1)), true});
      at = end;
      continue;
    }
    if (parts.empty() || parts.back().is_reference) {
      parts.emplace_back();
    }
    parts.back().text += text[at];
  }
  return parts;
}

bool has_reference(std::string_view text) {
  return std::ranges::any_of(split_references(text), &TextPart::is_reference);
}

std::string expand_references(std::string_view text, const VariableLookup& lookup) {
  std::string expanded;
  for (const auto& part : split_references(text)) {
    expanded += part.is_reference ? lookup(part.text).value_or('%' + part.text + '%') : part.text;
  }
  return expanded;
}

Strings split_path_list(std::string_view text) {
  Strings entries;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    // A stray quote must not swallow the rest, so only a pair around a whole entry counts.
    const size_t close = text.substr(start, 1) == "\"" ? text.find('"', start + 1) : start;
    const bool is_pair =
        close != std::string_view::npos && (close + 1 >= text.size() || text[close + 1] == ';');
    const size_t end = std::min(text.find(';', is_pair ? close : start), text.size());
    entries.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return entries;
}

std::string folder_of_entry(std::string_view entry, const VariableLookup& lookup) {
  return expand_references(trim(replace_all(entry, "\"", "")), lookup);
}

std::string edit_path_list(std::string_view text, const PathListEdit& edit,
                           const VariableLookup& lookup) {
  const Matcher matcher(lookup);
  Strings entries;
  for (const auto& entry : split_path_list(text)) {
    const bool is_added = matcher.holds(edit.prepend, entry) || matcher.holds(edit.append, entry);
    if (!matcher.holds(edit.remove, entry) && !(is_added && matcher.holds(entries, entry))) {
      entries.push_back(entry);
    }
  }
  put_first(entries, edit, matcher);
  put_last(entries, edit.append, matcher);
  return join(entries, ";");
}

size_t windows_length(std::string_view text) {
  size_t length = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_pair = byte >= 0xF0U;
    length += (continues_character(c) ? 0 : 1) + (starts_pair ? 1 : 0);
  }
  return length;
}

std::vector<Path> folders_of(const Strings& entries, const VariableLookup& lookup) {
  std::vector<Path> folders;
  Problems malformed;
  for (const auto& entry : entries) {
    malformed.attempt({}, [&] { folders.emplace_back(folder_of_entry(entry, lookup)); });
  }
  return folders;
}

}  // namespace provision
