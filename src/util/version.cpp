#include "util/version.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/versions/conda.hpp"
#include "util/versions/deb.hpp"
#include "util/versions/dotted.hpp"
#include "util/versions/pep440.hpp"
#include "util/versions/rpm.hpp"

namespace provision {
namespace {

struct Rules {
  std::string_view noun;
  const char* hint;
  bool (*is_valid)(std::string_view);
  std::weak_ordering (*compare)(std::string_view, std::string_view);
};

Rules rules_of(Scheme scheme) {
  switch (scheme) {
    case Scheme::dotted:
      return {"a version", "give numbers and dots, such as 11.8", versions::dotted::is_valid,
              versions::dotted::compare};
    case Scheme::deb:
      return {"a Debian version",
              "give [epoch:]upstream[-revision], starting with a digit, such as 1:2.4-1",
              versions::deb::is_valid, versions::deb::compare};
    case Scheme::rpm:
      return {"an RPM version", "give [epoch:]version[-release], such as 1:2.4-1.el8",
              versions::rpm::is_valid, versions::rpm::compare};
    case Scheme::conda:
      return {"a conda version", "give letters and digits between single dots, such as 1.1.1w",
              versions::conda::is_valid, versions::conda::compare};
    case Scheme::pep440:
      return {"a Python package version", "give a PEP 440 version, such as 2.6.0rc2 or 2.5.1+cu118",
              versions::pep440::is_valid, versions::pep440::compare};
  }
  throw std::logic_error("unknown version scheme");
}

}  // namespace

Version Version::parse(Scheme scheme, std::string_view text) {
  const Rules rules = rules_of(scheme);
  if (!rules.is_valid(trim(text))) {
    throw Error(fmt::format("'{}' is not {}", printable(text), rules.noun), rules.hint);
  }
  return {scheme, std::string(trim(text))};
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  if (m_scheme != other.m_scheme) {
    throw std::logic_error(fmt::format("{} and {} are of different schemes", m_text, other.m_text));
  }
  return rules_of(m_scheme).compare(m_text, other.m_text);
}

bool is_downgrade(Scheme scheme, std::string_view from, std::string_view to) {
  try {
    return !from.empty() && !to.empty() &&
           Version::parse(scheme, to) < Version::parse(scheme, from);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace provision
