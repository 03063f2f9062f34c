#pragma once

#include "host/file_view.hpp"
#include "util/error.hpp"

namespace provision::host {

inline constexpr size_t k_longest_probe = size_t{64} * 1024;

// Containers and hardened kernels hide or forbid much of /proc and /sys. What cannot be seen
// counts as not there.
class Probe {
 public:
  explicit Probe(const FileView& files) : m_files(files) {}

  [[nodiscard]] std::string start(const std::string& path, size_t size) const {
    return or_default([&] { return m_files.read_start(Path(path), size).value_or(""); });
  }
  [[nodiscard]] std::string text(const std::string& path) const {
    return std::string(trim(start(path, k_longest_probe)));
  }
  [[nodiscard]] Strings list(const std::string& path) const {
    return or_default([&] { return m_files.list(Path(path)); });
  }
  [[nodiscard]] bool has(const std::string& path) const {
    return or_default([&] { return m_files.follow(Path(path)).exists(); });
  }
  // Returns the name of the file that links lead to, or empty text if there is none.
  [[nodiscard]] std::string real_name(const std::string& path) const {
    return has(path) ? or_default([&] { return m_files.resolve(Path(path)).name(); }) : "";
  }
  // Returns the last part of a link's target, whether or not that exists.
  [[nodiscard]] std::string link_name(const std::string& path) const {
    return or_default([&] { return (Path() / m_files.inspect(Path(path)).link_target).name(); });
  }
  [[nodiscard]] FileType type(const std::string& path) const {
    return or_default([&] { return m_files.inspect(Path(path)).type; });
  }

 private:
  template <typename Look>
  static std::invoke_result_t<Look> or_default(const Look& look) {
    try {
      return look();
    } catch (const Error&) {
      return {};
    }
  }

  const FileView& m_files;
};

}  // namespace provision::host
