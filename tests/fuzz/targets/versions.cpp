// Three lines, each of which may be a version, a range, a conda spec or a pip requirement.

#include "fuzz/support/target.hpp"
#include "host/kernels.hpp"
#include "packages/conda/spec.hpp"
#include "packages/pip/requirement.hpp"
#include "util/mode.hpp"
#include "util/sha256.hpp"
#include "util/version_range.hpp"

namespace provision::fuzz {
namespace {

using Versions = std::vector<Version>;

Versions versions_among(const Strings& lines, Scheme scheme) {
  Versions versions;
  for (const auto& line : lines) {
    if (const auto version = parsed([&] { return Version::parse(scheme, line); })) {
      require(Version::parse(scheme, version->str()) == *version, "a version reads back");
      versions.push_back(*version);
    }
  }
  return versions;
}

template <typename Items, typename Less>
void check_order(const Items& items, const Less& less) {
  for (const auto& a : items) {
    for (const auto& b : items) {
      require(!(less(a, b) && less(b, a)), "order is antisymmetric");
      for (const auto& c : items) {
        require(!less(a, c) || less(a, b) || less(b, c), "order and equality are transitive");
      }
    }
  }
}

void check_bounds(const Versions& versions) {
  for (const auto& bound : versions) {
    const auto below =
        parsed([&] { return VersionRange::parse(bound.scheme(), "< " + bound.str()); });
    const auto rest =
        parsed([&] { return VersionRange::parse(bound.scheme(), ">= " + bound.str()); });
    for (const auto& version : below&& rest ? versions : Versions{}) {
      require(below->contains(version) != rest->contains(version), "a bound parts all versions");
    }
  }
}

void check_range(const std::string& line, Scheme scheme, const Versions& versions) {
  if (const auto range = parsed([&] { return VersionRange::parse(scheme, line); })) {
    const VersionRange again = VersionRange::parse(scheme, range->str());
    for (const auto& version : versions) {
      require(range->contains(version) == again.contains(version), "a range reads back");
      require(!range->is_any() || range->contains(version), "an open range takes all");
    }
  }
}

void check_conda_spec(const std::string& line, const Versions& versions) {
  const auto spec = parsed([&] { return CondaSpec::parse(line); });
  if (!spec) {
    return;
  }
  require(!spec->name().empty(), "a conda spec has a name");
  require(!trim(spec->str()).starts_with('-'), "a conda spec is no option");
  const CondaSpec again = CondaSpec::parse(spec->str());
  for (const auto& version : versions) {
    require(spec->matches(version, "py_0") == again.matches(version, "py_0"),
            "a conda spec reads back");
  }
}

void check_requirement(const std::string& line, const Versions& versions) {
  const auto requirement = parsed([&] { return PipRequirement::parse(line); });
  if (!requirement) {
    return;
  }
  require(normalize_python_name(requirement->name()) == requirement->name(), "a name is normal");
  const PipRequirement plain =
      PipRequirement::parse(requirement->name() + join(requirement->specifiers(), ","));
  for (const auto& version : versions) {
    require(requirement->matches(version) == plain.matches(version),
            "a requirement's parts mean what it does");
  }
}

void fuzz_versions(std::string_view input) {
  const Strings lines{take_line(input), take_line(input), std::string(input)};
  for (const Scheme scheme :
       {Scheme::dotted, Scheme::deb, Scheme::rpm, Scheme::conda, Scheme::pep440}) {
    const Versions versions = versions_among(lines, scheme);
    check_order(versions, std::less<>());
    check_bounds(versions);
    check_range(lines[0], scheme, versions);
    if (scheme == Scheme::conda) {
      check_conda_spec(lines[0], versions);
    } else if (scheme == Scheme::pep440) {
      check_requirement(lines[0], versions);
    }
  }
  require(!(host::is_older(lines[0], lines[1]) && host::is_older(lines[1], lines[0])),
          "the order of kernels is antisymmetric");
  if (const auto mode = parsed([&] { return Mode::parse(lines[0]); })) {
    require(mode->bits <= 07777 && Mode::parse(mode->str()) == *mode, "a mode reads back");
  }
  if (const auto hash = parsed([&] { return Sha256::parse(lines[0]); })) {
    require(Sha256::parse(hash->hex()) == *hash, "a hash reads back");
  }
}

const Registration k_versions("versions", fuzz_versions);

}  // namespace
}  // namespace provision::fuzz
