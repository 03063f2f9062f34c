// What a refusal advises, on every system and card of the catalog.
#include <gmock/gmock.h>

#include <regex>

#include "recipe/yaml.hpp"
#include "stack/releases.hpp"
#include "stack/stack.hpp"

namespace provision::stack {
namespace {

const Catalog& built_in() {
  static const Catalog k_built_in(std::nullopt);
  return k_built_in;
}

std::vector<Facts> known_and_unknown_systems() {
  std::vector<Facts> systems = allowed_systems({}, built_in());
  for (const auto& [os, release] : {std::pair{"rocky", "10"}, std::pair{"fedora", "42"}}) {
    systems.push_back(built_in().fresh_facts(
        {Value::map_of({{"os", Value::of(os)}, {"release", Value::of(release)}})}));
  }
  return systems;
}

std::optional<Problem> refusal_of(const Value& stack, const Facts& facts) {
  try {
    resolve({.stack = stack, .recipe_name = "test"}, facts, built_in());
    return std::nullopt;
  } catch (const Error& error) {
    return error.problems().front();
  }
}

// The stack after a user has copied "cuda 12.8, driver 580, with cuda from conda" into it.
Value with_advice(Value stack, const std::string& advice) {
  for (const auto& part : split(advice, ',')) {
    const Strings words = split_words(part);
    const bool is_source = words.front() == "with";
    const std::string& name = words.at(is_source ? 1 : 0);
    Value keys = stack[name].type == Value::Type::map ? stack[name] : Value{};
    keys.set(is_source ? "from" : "version", Value::of(words.back()));
    stack.set(name, keys);
  }
  return stack;
}

void expect_accepted(const Value& stack, const Facts& facts) {
  const auto refusal = refusal_of(stack, facts);
  EXPECT_FALSE(refusal) << recipe::to_yaml(stack) << refusal.value_or(Problem{}).message;
}

// Returns how many pieces of advice it followed.
size_t follow_advice(const Value& stack, const Facts& facts) {
  static const std::regex k_nearest("the nearest stack that works: (.*)");
  static const std::regex k_by_hand(R"(install driver (\d+)[^;]*`from: host`$)");
  static const std::regex k_ancient(R"(driver (3\d\d|410)\b)");
  const auto refusal = refusal_of(stack, facts);
  if (!refusal) {
    return 0;
  }
  const std::string last = refusal->details.empty() ? "" : refusal->details.back();
  SCOPED_TRACE(recipe::to_yaml(stack) + facts.description + "\n" + last + "\n" + refusal->hint);
  EXPECT_FALSE(std::regex_search(refusal->hint, k_ancient));
  size_t followed = 0;
  std::smatch match;
  if (std::regex_match(last, match, k_nearest)) {
    EXPECT_FALSE(std::regex_search(last, k_ancient));
    expect_accepted(with_advice(stack, match[1]), facts);
    ++followed;
  }
  if (std::regex_search(refusal->hint, match, k_by_hand) && !last.starts_with("another error")) {
    Facts changed = facts;
    changed.has_driver = true;
    changed.driver = changed.driver_on_disk = match[1].str() + ".200";
    changed.open_module = contains(refusal->hint, "the open kernel");
    expect_accepted(with_advice(stack, "with driver from host"), changed);
    ++followed;
  }
  return followed;
}

Value stack_of(std::string_view text) {
  Problems problems;
  return recipe::parse_yaml("stack", text, problems);
}

TEST(Advice, OnDriversCanBeFollowedForEverySystemAndCard) {
  size_t followed = 0;
  for (const auto& facts : known_and_unknown_systems()) {
    for (const char* text : {"{driver: latest}", "{driver: {version: 580}}"}) {
      Value stack = stack_of(text);
      followed += follow_advice(stack, facts);
      for (const auto& card : built_in().rows("architectures")) {
        stack.set("gpu", card["version"]);
        followed += follow_advice(stack, facts);
      }
    }
  }
  EXPECT_GT(followed, 100U);
}

// These take longer to refuse, so the cards take turns.
TEST(Advice, OnToolkitsAndFrameworksCanBeFollowedForEverySystem) {
  const auto& cards = built_in().rows("architectures");
  size_t turn = 0;
  size_t followed = 0;
  for (const auto& facts : known_and_unknown_systems()) {
    for (const char* text : {"{cuda: {version: 13.0, from: system}, cudnn: {from: system}}",
                             "{jax: 0.12, cudnn: 9.21}", "{driver: 550, fabric_manager: true}"}) {
      Value stack = stack_of(text);
      stack.set("gpu", cards[turn++ % cards.size()]["version"]);
      followed += follow_advice(stack, facts);
    }
  }
  EXPECT_GT(followed, 5U);
}

}  // namespace
}  // namespace provision::stack
