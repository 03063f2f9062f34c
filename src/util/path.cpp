#include "util/path.hpp"

#include "util/error.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

constexpr size_t k_drive_size = 3;

bool starts_with_drive(std::string_view text) {
  return text.size() >= k_drive_size && is_drive_letter(text[0]) && text[1] == ':' &&
         (text[2] == '\\' || text[2] == '/');
}

// \\?\ and \\.\ lead to devices, so they are not shares.
bool starts_with_share(std::string_view text) {
  if (!text.starts_with("\\\\")) {
    return false;
  }
  const Strings parts = split(replace_all(text.substr(2), "/", "\\"), '\\');
  return parts.size() >= 2 && windows_name_fault(parts[0]).empty() &&
         windows_name_fault(parts[1]).empty();
}

bool starts_with_root(std::string_view text) {
  return text.starts_with('/') || starts_with_drive(text) || starts_with_share(text);
}

// A tidy path is relative, with no empty, "." or ".." part. Most are tidy, and need no splitting.
bool is_tidy(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return false;
  }
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find('/', start), text.size());
    const std::string_view part = text.substr(start, end - start);
    if (part.empty() || part == "." || part == "..") {
      return false;
    }
    start = end + 1;
  }
  return true;
}

// Takes the root off an absolute `text`, and returns it with its last separator.
std::string take_root(std::string_view& text) {
  if (starts_with_drive(text)) {
    const std::string drive = fold_case(text.substr(0, 2));
    text.remove_prefix(k_drive_size);
    return drive + '\\';
  }
  if (starts_with_share(text)) {
    const size_t end = text.find_first_of("\\/", text.find_first_of("\\/", 2) + 1);
    const std::string share = replace_all(text.substr(0, end), "/", "\\");
    text.remove_prefix(share.size());
    return share + '\\';
  }
  return "/";
}

}  // namespace

Path::Path(std::string_view text) {
  if (!starts_with_root(text)) {
    throw Error("'" + std::string(text) + "' is not an absolute path");
  }
  if (text.starts_with('/') && is_tidy(text.substr(1))) {
    m_text = text;
    return;
  }
  m_text = take_root(text);
  *this = *this / ("./" + std::string(text));
}

// This accepts exactly what the constructor does, so "C:\a C:\b" is refused.
bool Path::is_absolute(std::string_view text) {
  return starts_with_root(text) && text.find('\0') == std::string_view::npos &&
         (text.starts_with('/') || !contains(text.substr(k_drive_size), ":"));
}

Path Path::operator/(std::string_view relative) const {
  if (relative.find('\0') != std::string_view::npos) {
    throw Error("a path cannot hold a NUL character");
  }
  if (!is_windows() && is_tidy(relative)) {
    Path result;
    result.m_text.reserve(m_text.size() + 1 + relative.size());
    result.m_text.assign(m_text).append(is_root() ? 0 : 1, '/').append(relative);
    return result;
  }
  if (is_windows() && (starts_with_drive(relative) || starts_with_share(relative))) {
    return Path(relative);
  }
  if (is_windows() && (contains(relative, ":") || relative.starts_with("\\\\"))) {
    throw Error("'" + printable(relative) + "' does not name a file or folder on Windows",
                R"(a path starts with a drive, as in C:\Tools, and has no other colon)");
  }
  const std::string slashed =
      is_windows() ? replace_all(relative, "\\", "/") : std::string(relative);
  Path result = slashed.starts_with('/') ? root() : *this;
  for (const auto& part : split(slashed, '/')) {
    if (part == "..") {
      result = result.parent();
    } else if (!part.empty() && part != ".") {
      result.m_text.append(result.is_root() ? 0 : 1, separator()).append(part);
    }
  }
  return result;
}

Path Path::at(std::string_view text) const {
  return starts_with_drive(text) || starts_with_share(text) ? Path(text) : *this / text;
}

size_t Path::root_size() const {
  if (m_text.front() == '\\') {
    return m_text.find('\\', m_text.find('\\', 2) + 1) + 1;
  }
  return is_windows() ? k_drive_size : 1;
}

Path Path::root() const {
  Path result;
  result.m_text = m_text.substr(0, root_size());
  return result;
}

Path Path::parent() const {
  Path result;
  result.m_text = m_text.substr(0, std::max(m_text.rfind(separator()), root_size()));
  return result;
}

std::string Path::name() const {
  return m_text.substr(m_text.rfind(separator()) + 1);
}

Strings Path::parts() const {
  return is_root() ? Strings{} : split(std::string_view(m_text).substr(root_size()), separator());
}

bool Path::is_within(const Path& folder) const {
  const size_t size = folder.m_text.size();
  const std::string_view start = std::string_view(m_text).substr(0, size);
  return (is_windows() ? fold_case(start) == fold_case(folder.m_text) : start == folder.m_text) &&
         (folder.is_root() || m_text.size() == size || m_text[size] == separator());
}

std::strong_ordering Path::operator<=>(const Path& other) const {
  return is_windows() && other.is_windows() ? fold_case(m_text) <=> fold_case(other.m_text)
                                            : m_text <=> other.m_text;
}

}  // namespace provision
