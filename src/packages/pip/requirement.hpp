#pragma once

#include <string>

#include "host/facts.hpp"
#include "host/file_view.hpp"
#include "util/text.hpp"
#include "util/version.hpp"

namespace provision {

// This is a PEP 508 requirement: "numpy", "jax[cuda12] >=0.4,<0.5", "foo (>=1); ...".
// A direct one says where the package is: "foo @ git+https://...", "https://.../foo.whl",
// "libs/foo" or "-e .[dev]".
class PipRequirement {
 public:
  // Throws an Error for what pip would reject, and for options, addresses and paths.
  static PipRequirement parse(std::string_view text);
  // Takes a direct requirement too. Its name is empty unless the text shows it.
  static PipRequirement parse_any(std::string_view text);

  [[nodiscard]] const std::string& name() const { return m_name; }          // It is normalised.
  [[nodiscard]] const Strings& extras() const { return m_extras; }          // It is normalised.
  [[nodiscard]] const Strings& specifiers() const { return m_specifiers; }  // They have no blanks.
  [[nodiscard]] const std::string& marker() const { return m_marker; }      // It is not evaluated.
  [[nodiscard]] const std::string& str() const { return m_text; }           // As it was written.
  // It is the address or path of a direct requirement, with no "#egg=" part, and otherwise empty.
  [[nodiscard]] const std::string& location() const { return m_location; }
  [[nodiscard]] bool is_direct() const { return !m_location.empty(); }
  [[nodiscard]] bool is_editable() const { return m_is_editable; }
  // Returns the same direct requirement for another address or path.
  [[nodiscard]] PipRequirement at(const std::string& location) const;

  // Returns whether pip would keep `version` if it were installed: pre-releases count.
  [[nodiscard]] bool matches(const Version& version) const;

 private:
  void read_location(std::string_view text);
  void read_fragment();

  std::string m_text;
  std::string m_location;
  bool m_is_editable = false;
  std::string m_name;
  Strings m_extras;
  Strings m_specifiers;
  std::string m_marker;
};

// Returns whether a requirement's marker holds on that machine; unset if that cannot be told.
// `python` is a release, a series, or empty.
std::optional<bool> marker_holds(const PipRequirement& requirement, const Facts& facts,
                                 const std::string& python, const std::string& extra = "");

// The result is as exact as the interpreter's files tell it, and empty if they do not.
std::string version_of_python(const host::FileView& files, const Path& python);

}  // namespace provision
