#pragma once

#include <compare>
#include <optional>
#include <string_view>

// rpm-version(7) defines RPM's versions, which have the form [epoch:]version[-release].
namespace provision::versions::rpm {

bool is_valid(std::string_view text);
// A missing epoch is 0, and a missing release sorts before every release.
std::weak_ordering compare(std::string_view a, std::string_view b);
// As in a dependency, a `bound` without a release is equivalent to every release of its version.
std::weak_ordering compare_with_bound(std::string_view version, std::string_view bound);

}  // namespace provision::versions::rpm

namespace provision::versions {

// dpkg and RPM share the layout [epoch:]version[-release]. The views point into the parsed text.
struct Evr {
  std::optional<std::string_view> epoch;
  std::string_view version;
  std::optional<std::string_view> release;

  explicit Evr(std::string_view text) : version(text) {
    if (const size_t colon = version.find(':'); colon != std::string_view::npos) {
      epoch = version.substr(0, colon);
      version.remove_prefix(colon + 1);
    }
    if (const size_t hyphen = version.rfind('-'); hyphen != std::string_view::npos) {
      release = version.substr(hyphen + 1);
      version = version.substr(0, hyphen);
    }
  }
};

}  // namespace provision::versions
