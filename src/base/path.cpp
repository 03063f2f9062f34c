#include "base/path.hpp"

#include "base/error.hpp"

namespace provision {

Path::Path(std::string_view text) {
  if (!text.starts_with('/')) {
    throw Error("'" + std::string(text) + "' is not an absolute path");
  }
  *this = *this / text;
}

Path Path::operator/(std::string_view relative) const {
  if (relative.find('\0') != std::string_view::npos) {
    throw Error("a path cannot hold a NUL character");
  }
  Path result = relative.starts_with('/') ? Path() : *this;
  for (const auto& part : split(relative, '/')) {
    if (part == "..") {
      result = result.parent();
    } else if (!part.empty() && part != ".") {
      result.m_text.append(result.is_root() ? "" : "/").append(part);
    }
  }
  return result;
}

Path Path::parent() const {
  Path result;
  result.m_text = m_text.substr(0, std::max<size_t>(m_text.rfind('/'), 1));
  return result;
}

std::string Path::name() const {
  return m_text.substr(m_text.rfind('/') + 1);
}

Strings Path::parts() const {
  return is_root() ? Strings{} : split(std::string_view(m_text).substr(1), '/');
}

bool Path::is_within(const Path& folder) const {
  return m_text.starts_with(folder.m_text) &&
         (folder.is_root() || m_text.size() == folder.m_text.size() ||
          m_text[folder.m_text.size()] == '/');
}

}  // namespace provision
