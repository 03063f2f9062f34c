#pragma once

#include <memory>
#include <string>

#include "util/version.hpp"

namespace provision {

namespace versions {
class CondaConstraint;
}

// A CondaSpec is a conda match specification: "numpy", "python=3.11", "foo=1.0=py27_0", "foo
// >=1,<2|3.*", "foo[build=cuda*]", "conda-forge::foo".
class CondaSpec {
 public:
  // Throws an Error for what conda would reject, and for an address or a file name. It also rejects
  // what `matches` could not honour: a regular expression, or a key such as md5 in brackets.
  static CondaSpec parse(std::string_view text);

  // The name is in lower case.
  [[nodiscard]] const std::string& name() const { return m_name; }
  // The channel has no platform.
  [[nodiscard]] const std::string& channel() const { return m_channel; }
  // The version is in conda's normal form, such as "3.11.*" for "=3.11". It is empty for any.
  [[nodiscard]] const std::string& version() const { return m_version; }
  // The build is a glob, or empty for any.
  [[nodiscard]] const std::string& build() const { return m_build; }
  // This is the text as it was written.
  [[nodiscard]] const std::string& str() const { return m_text; }

  [[nodiscard]] bool matches(const Version& version, std::string_view build) const;

 private:
  std::string m_text;
  std::string m_name;
  std::string m_channel;
  std::string m_version;
  std::string m_build;
  std::shared_ptr<const versions::CondaConstraint> m_constraint;  // It is null for any version.
};

}  // namespace provision
