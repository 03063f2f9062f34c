#pragma once

#include <optional>
#include <string_view>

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
