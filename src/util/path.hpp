#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace provision {

// A Path is an absolute path in UTF-8, with no empty, "." or ".." parts. It names a place on the
// machine being provisioned, which need not be this one, so it never touches a disk.
//
// One that starts with a drive (C:\x, c:/x) or a share (\\server\share\x) is a Windows path on
// every platform: either slash separates, it is spelled with backslashes, and case does not count.
class Path {
 public:
  Path() = default;  // The default is the root, "/".
  // Throws an Error unless `text` is absolute.
  explicit Path(std::string_view text);

  static bool is_absolute(std::string_view text);

  // A `relative` that is absolute in this path's own style replaces it. ".." stops at the root.
  Path operator/(std::string_view relative) const;
  // Resolves a path that a person wrote, starting from this folder. Unlike `/`, it takes C:\x for a
  // Windows path even in a Linux folder, where that could be a file's name.
  [[nodiscard]] Path at(std::string_view text) const;

  [[nodiscard]] const std::string& str() const { return m_text; }
  [[nodiscard]] bool is_windows() const { return m_text.front() != '/'; }
  [[nodiscard]] bool is_root() const { return m_text.size() == root_size(); }
  [[nodiscard]] Path root() const;  // The root is "/", a drive or a share.
  [[nodiscard]] Path parent() const;
  [[nodiscard]] std::string name() const;
  // The root is not among the parts.
  [[nodiscard]] Strings parts() const;
  // A folder is within itself.
  [[nodiscard]] bool is_within(const Path& folder) const;

  bool operator==(const Path& other) const { return std::is_eq(*this <=> other); }
  std::strong_ordering operator<=>(const Path& other) const;

 private:
  [[nodiscard]] size_t root_size() const;
  [[nodiscard]] char separator() const { return is_windows() ? '\\' : '/'; }

  std::string m_text = "/";
};

}  // namespace provision
