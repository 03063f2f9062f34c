#include "engine/plan/claims.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "util/windows_names.hpp"

namespace provision {
namespace {

// In a path of Windows, case does not count.
std::string identity_of(const std::string& claim) {
  const size_t path = std::min(claim.find(R"(:\)"), claim.find(R"( \\)"));
  return path == std::string::npos ? claim : claim.substr(0, path) + fold_case(claim.substr(path));
}

}  // namespace

void require_distinct_claims(const Goals& goals) {
  std::unordered_map<std::string, const Step*> owners;
  Problems problems;
  const auto report = [&](const std::string& claim, const Step& first, const Step& second) {
    problems.add(fmt::format("two resources claim {}", claim),
                 fmt::format("the other is {}, at {}; keep one", first.resources.front(),
                             first.position.str()),
                 second.position);
  };
  for (const auto& goal : goals) {
    for (const auto& claim : goal->claims) {
      const auto [owner, is_new] = owners.emplace(identity_of(claim), &goal->outline);
      if (!is_new && owner->second != &goal->outline) {
        report(claim, *owner->second, goal->outline);
      }
    }
  }
  for (const auto& goal : goals) {
    for (const auto& claim : goal->shared_claims) {
      if (const auto owner = owners.find(identity_of(claim)); owner != owners.end()) {
        report(claim, *owner->second, goal->outline);
      }
    }
  }
  problems.throw_if_any();
}

}  // namespace provision
