#include "plan/claims.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace provision::plan {

void require_distinct_claims(const resources::Goals& goals) {
  std::unordered_map<std::string_view, const Step*> owners;
  Problems problems;
  const auto report = [&](const std::string& claim, const Step& first, const Step& second) {
    problems.add(fmt::format("two resources claim {}", claim),
                 fmt::format("the other is {}, at {}; keep one", first.resources.front(),
                             first.position.str()),
                 second.position);
  };
  for (const auto& goal : goals) {
    for (const auto& claim : goal->claims) {
      const auto [owner, is_new] = owners.emplace(claim, &goal->outline);
      if (!is_new && owner->second != &goal->outline) {
        report(claim, *owner->second, goal->outline);
      }
    }
  }
  for (const auto& goal : goals) {
    for (const auto& claim : goal->shared_claims) {
      if (const auto owner = owners.find(claim); owner != owners.end()) {
        report(claim, *owner->second, goal->outline);
      }
    }
  }
  problems.throw_if_any();
}

}  // namespace provision::plan
