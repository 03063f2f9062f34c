#include "engine/plan/claims.hpp"

#include <fmt/core.h>

#include "util/windows_names.hpp"

namespace provision {

void require_distinct_claims(const Goals& goals) {
  std::map<Claim, const Step*> owners;
  Problems problems;
  const auto report = [&](const Claim& claim, const Step& first, const Step& second) {
    problems.add(fmt::format("two resources claim {}", claim.text),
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

}  // namespace provision
