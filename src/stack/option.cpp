#include "stack/option.hpp"

#include "stack/releases.hpp"

namespace provision::stack {
namespace {

bool meets(const Option& option, const Need& need) {
  if (!need.from.empty() && !includes(need.from, option.from)) {
    return true;
  }
  return need.range && (option.readings.empty() ||
                        std::ranges::any_of(option.readings, [&](const Version& reading) {
                          return need.range->contains(reading);
                        }));
}

bool is_unmet(const Need& need, const Option& other, Strength at_least) {
  return need.strength >= at_least && need.on == other.component && !meets(other, need);
}

bool refuses(const Option& owner, const Option& other) {
  return std::ranges::any_of(
      owner.needs, [&](const Need& need) { return is_unmet(need, other, Strength::required); });
}

void add_clashes(const Option& owner, const Option& other, Strength at_least,
                 std::vector<Clash>& found) {
  for (const auto& need : owner.needs) {
    if (is_unmet(need, other, at_least)) {
      found.push_back({&owner, &need, &other});
    }
  }
}

}  // namespace

void Option::judge_as(const std::string& exact) {
  readings.clear();
  if (!exact.empty()) {
    readings = {dotted(exact), dotted(exact + ".9999")};
  }
}

std::vector<Clash> clashes(const Option& one, const Option& other, Strength at_least) {
  std::vector<Clash> found;
  add_clashes(one, other, at_least, found);
  add_clashes(other, one, at_least, found);
  return found;
}

bool agree(const Option& one, const Option& other) {
  return !refuses(one, other) && !refuses(other, one);
}

const Option* find_option(const Options& options, std::string_view component) {
  const auto found = std::ranges::find(options, component, &Option::component);
  return found == options.end() ? nullptr : &*found;
}

const Option* find_option(const Options& options, Packaging packaging) {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return is_packaged(option.framework, packaging); });
  return found == options.end() ? nullptr : &*found;
}

}  // namespace provision::stack
