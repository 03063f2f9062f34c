#include "packages/pip/conflict.hpp"

#include <map>

#include "packages/pip/requirement.hpp"
#include "util/error.hpp"

namespace provision {
namespace {

// The key is who asks. pip lists each version of a package that it tried, and any one of those
// would do.
using Bounds = std::map<std::string, std::vector<PipRequirement>>;

// If any version meets the bounds, then one does that is zero, or at or just above one of them.
std::vector<Version> versions_to_try(const Bounds& bounds) {
  Strings texts{"0"};
  for (const auto& [asker, choices] : bounds) {
    for (const auto& choice : choices) {
      for (const auto& specifier : choice.specifiers()) {
        const std::string version =
            replace_all(specifier.substr(specifier.find_first_not_of("<>=!~")), ".*", "");
        append(texts, {version, version + ".0.0.0.1"});
      }
    }
  }
  std::vector<Version> versions;
  Problems unreadable;
  for (const auto& text : texts) {
    unreadable.attempt({}, [&] { versions.push_back(Version::parse(Scheme::pep440, text)); });
  }
  return versions;
}

bool can_be_met(const Bounds& bounds) {
  return std::ranges::any_of(versions_to_try(bounds), [&](const Version& version) {
    return std::ranges::all_of(bounds, [&](const auto& entry) {
      return std::ranges::any_of(entry.second,
                                 [&](const PipRequirement& each) { return each.matches(version); });
    });
  });
}

}  // namespace

Strings causes_of_conflict(std::string_view output) {
  Strings causes;
  bool is_inside = false;
  for (const auto& line : split_lines(output)) {
    if (is_inside && line.starts_with(' ')) {
      causes.emplace_back(trim(line));
    } else {
      is_inside = line.starts_with("The conflict is caused by");
    }
  }
  return causes;
}

bool is_contradiction(const Strings& causes) {
  std::map<std::string, Bounds> by_package;
  Problems unreadable;
  for (const auto& cause : causes) {
    const bool is_users = cause.starts_with("The user requested ");
    const std::string_view verb =
        is_users ? (contains(cause, "(constraint) ") ? "(constraint) " : "requested ")
                 : "depends on ";
    const size_t start = cause.find(verb);
    if (start == std::string::npos) {
      continue;
    }
    const std::string text = split(cause.substr(start + verb.size()), ';').front();
    unreadable.attempt({}, [&] {
      const auto bound = PipRequirement::parse(replace_all(text, " and ", ","));
      by_package[bound.name()][is_users ? cause : split(cause, ' ').front()].push_back(bound);
    });
  }
  return std::ranges::any_of(by_package, [](const auto& each) {
    return each.second.size() > 1 && !can_be_met(each.second);
  });
}

}  // namespace provision
