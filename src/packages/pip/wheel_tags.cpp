#include "packages/pip/wheel_tags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "util/error.hpp"

namespace provision {
namespace {

// Each of the first tags stands for a minor version of glibc 2.
constexpr std::array<std::pair<std::string_view, uint64_t>, 3> k_first_tags{
    {{"manylinux2014", 17}, {"manylinux2010", 12}, {"manylinux1", 5}}};

std::optional<uint64_t> minor_in_tag(const std::string& tag) {
  const Strings words = split(tag, '_');
  if (words.size() > 2 && words[0] == "manylinux" && words[1] == "2") {
    return parse_number(words[2]);
  }
  for (const auto& [name, minor] : k_first_tags) {
    if (!words.empty() && words[0] == name) {
      return minor;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> least_glibc_of(const std::string& file_name) {
  if (!file_name.ends_with(".whl")) {
    return std::nullopt;
  }
  std::optional<uint64_t> least;
  for (const auto& tag : split(split(file_name, '-').back(), '.')) {
    if (const auto minor = minor_in_tag(tag)) {
      least = std::min(*minor, least.value_or(*minor));
    }
  }
  return least ? std::optional(fmt::format("2.{}", *least)) : std::nullopt;
}

Error no_wheels_for(const std::string& glibc) {
  return Error("wheels cannot be chosen for glibc " + glibc,
               "check the facts, or run `provision lock` on that machine");
}

uint64_t glibc_minor(const std::string& glibc) {
  constexpr uint64_t k_far_ahead = 200;
  const Strings numbers = split(glibc, '.');
  const uint64_t minor = numbers.size() < 2 ? 0 : parse_number(numbers[1]).value_or(0);
  if (minor < k_first_tags.front().second || minor > k_far_ahead) {
    throw no_wheels_for(glibc);
  }
  return minor;
}

Strings pip_platform_flags(const std::string& glibc, const std::string& arch) {
  const uint64_t newest = glibc_minor(glibc);
  // pip does not take one tag to imply the older ones. It prefers those that come first.
  Strings flags{"--only-binary=:all:"};
  for (uint64_t minor = newest; minor >= k_first_tags.back().second; --minor) {
    flags.push_back(fmt::format("--platform=manylinux_2_{}_{}", minor, arch));
    for (const auto& [name, its_minor] : k_first_tags) {
      if (its_minor == minor) {
        flags.push_back(fmt::format("--platform={}_{}", name, arch));
      }
    }
  }
  flags.push_back("--platform=linux_" + arch);
  return flags;
}

}  // namespace provision
