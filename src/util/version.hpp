#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace provision {

// Whose rules order a version.
enum class Scheme {
  dotted,  // Numbers only, missing ones being zero: drivers, CUDA, releases.
  deb,
  rpm,
  conda,
  pep440,
};

// A version that is valid under its scheme. Only versions of one scheme can be compared.
class Version {
 public:
  // Throws an Error for text that the scheme's own tool rejects. Blanks around it are dropped.
  static Version parse(Scheme scheme, std::string_view text);

  [[nodiscard]] Scheme scheme() const { return m_scheme; }
  [[nodiscard]] const std::string& str() const { return m_text; }  // As it was written.

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  Version(Scheme scheme, std::string text) : m_scheme(scheme), m_text(std::move(text)) {}

  Scheme m_scheme;
  std::string m_text;
};

// False unless both are versions of the scheme.
bool is_downgrade(Scheme scheme, std::string_view from, std::string_view to);

}  // namespace provision
