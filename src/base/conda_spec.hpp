#pragma once

#include <string>

#include "base/version.hpp"

namespace provision {

// A conda match specification: "numpy", "python=3.11", "foo=1.0=py27_0", "foo >=1,<2|3.*",
// "foo[build=cuda*]", "conda-forge::foo".
class CondaSpec {
 public:
  // Throws an Error for what conda would reject, and for an address or a file name.
  static CondaSpec parse(std::string_view text);

  [[nodiscard]] const std::string& name() const { return m_name; }  // In lower case.
  [[nodiscard]] const std::string& channel() const { return m_channel; }
  // In conda's normal form: "3.11.*" for "=3.11". Empty for any.
  [[nodiscard]] const std::string& version() const { return m_version; }
  [[nodiscard]] const std::string& build() const { return m_build; }
  [[nodiscard]] const std::string& str() const { return m_text; }  // As it was written.

  [[nodiscard]] bool matches(const Version& version, std::string_view build) const;

 private:
  std::string m_text;
  std::string m_name;
  std::string m_channel;
  std::string m_version;
  std::string m_build;
};

}  // namespace provision
