#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace provision {

// A scheme says whose rules order a version.
enum class Scheme {
  dotted,  // Drivers, CUDA and releases have only numbers. A missing number is zero.
  deb,
  rpm,
  conda,
  pep440,
};

// A Version is always valid under its scheme. Only versions of one scheme can be compared.
class Version {
 public:
  // Throws an Error for text that the scheme's own tool rejects. Blanks around it are dropped.
  static Version parse(Scheme scheme, std::string_view text);

  [[nodiscard]] Scheme scheme() const { return m_scheme; }
  // The text is kept as it was written.
  [[nodiscard]] const std::string& str() const { return m_text; }

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  Version(Scheme scheme, std::string text) : m_scheme(scheme), m_text(std::move(text)) {}

  Scheme m_scheme;
  std::string m_text;
};

// The answer is false unless both are valid versions of the scheme.
bool is_downgrade(Scheme scheme, std::string_view from, std::string_view to);

}  // namespace provision
