#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace provision {

// An absolute path in UTF-8, with no empty, "." or ".." parts. It names a place on the machine
// being provisioned, which need not be this one, so it never touches a disk.
class Path {
 public:
  Path() = default;  // The root.
  // Throws an Error unless `text` is absolute.
  explicit Path(std::string_view text);

  // An absolute `relative` replaces this path. ".." stops at the root.
  Path operator/(std::string_view relative) const;

  [[nodiscard]] const std::string& str() const { return m_text; }
  [[nodiscard]] bool is_root() const { return m_text == "/"; }
  [[nodiscard]] Path parent() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Strings parts() const;
  // True for `folder` itself, too.
  [[nodiscard]] bool is_within(const Path& folder) const;

  bool operator==(const Path&) const = default;
  std::strong_ordering operator<=>(const Path& other) const { return m_text <=> other.m_text; }

 private:
  std::string m_text = "/";
};

}  // namespace provision
