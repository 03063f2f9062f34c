#include "packages/system/base_system.hpp"

namespace provision {

Facts base_system(Facts facts, const std::vector<Value>& derivatives) {
  // A preview of a recipe that names no release gets the first one listed.
  const bool is_any_release = facts.release.empty() && facts.codename.empty();
  const auto row = std::ranges::find_if(derivatives, [&](const Value& each) {
    return each["os"].text == facts.os &&
           (is_any_release || (facts.release + ".").starts_with(each["release"].text + "."));
  });
  if (row != derivatives.end()) {
    const Value& base = (*row)["based_on"];
    facts.os = base["os"].text;
    facts.release = base["release"].text;
    facts.codename = base["codename"].text;
  }
  return facts;
}

}  // namespace provision
