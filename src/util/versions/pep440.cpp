#include "util/versions/pep440.hpp"

#include <array>
#include <stdexcept>

#include "util/text.hpp"
#include "util/versions/dotted.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions::pep440 {
namespace {

enum class Phase { development, alpha, beta, candidate, final };  // The oldest comes first.

struct Parts {
  std::string epoch;
  std::string release;
  Phase phase = Phase::final;
  std::string phase_number;
  std::optional<std::string> post;
  std::optional<std::string> dev;
  Strings local;

  [[nodiscard]] bool has_suffix() const {
    return phase != Phase::final || post || dev || !local.empty();
  }
};

void take_separator(std::string_view& text) {
  text.remove_prefix(text.find_first_of(".-_") == 0 ? 1 : 0);
}

// Takes a suffix such as ".post2", "-rc.1" or "dev", and returns its number. A missing number is
// empty, which counts as zero.
std::optional<std::string> take_suffix(std::string_view& text,
                                       std::initializer_list<std::string_view> spellings) {
  std::string_view rest = text;
  take_separator(rest);
  for (const std::string_view spelling : spellings) {
    if (take(rest, spelling)) {
      take_separator(rest);
      text = rest;
      return std::string(take_while(text, is_digit));
    }
  }
  return std::nullopt;
}

bool number_follows(std::string_view text, char mark) {
  return text.size() >= 2 && text[0] == mark && is_digit(text[1]);
}

std::string take_release(std::string_view& text) {
  std::string release(take_while(text, is_digit));
  while (!release.empty() && number_follows(text, '.')) {
    take(text, ".");
    release.append(".").append(take_while(text, is_digit));
  }
  return release;
}

void take_phase(std::string_view& text, Parts& parts) {
  const auto take_as = [&](Phase phase, std::initializer_list<std::string_view> spellings) {
    const auto number = parts.phase == Phase::final ? take_suffix(text, spellings) : std::nullopt;
    if (number) {
      parts.phase = phase;
      parts.phase_number = *number;
    }
  };
  take_as(Phase::alpha, {"alpha", "a"});
  take_as(Phase::beta, {"beta", "b"});
  take_as(Phase::candidate, {"preview", "pre", "rc", "c"});
}

std::optional<std::string> take_post(std::string_view& text) {
  if (number_follows(text, '-')) {
    take(text, "-");
    return std::string(take_while(text, is_digit));
  }
  return take_suffix(text, {"post", "rev", "r"});
}

std::optional<Parts> try_parse(std::string_view written) {
  const std::string lower = to_lower(written);
  std::string_view text = lower;
  Parts parts;
  take(text, "v");
  parts.epoch = contains(text, "!") ? take_until(text, "!") : "0";
  take(text, "!");
  parts.release = take_release(text);
  take_phase(text, parts);
  parts.post = take_post(text);
  parts.dev = take_suffix(text, {"dev"});
  if (take(text, "+")) {
    parts.local = split(replace_all(replace_all(text, "-", "."), "_", "."), '.');
    text = {};
  }
  const auto is_label = [](const std::string& label) { return is_word(label, ""); };
  if (!text.empty() || !is_number(parts.epoch) || parts.release.empty() ||
      !std::ranges::all_of(parts.local, is_label)) {
    return std::nullopt;
  }
  return parts;
}

Parts parse(std::string_view valid) {
  auto parts = try_parse(valid);
  if (!parts) {
    throw std::logic_error("not a PEP 440 version: " + std::string(valid));
  }
  return std::move(*parts);
}

// 1.0.dev1 comes before 1.0a1, while 1.0.post1.dev1 comes after 1.0.
Phase sorting_phase(const Parts& parts) {
  return parts.phase == Phase::final && parts.dev && !parts.post ? Phase::development : parts.phase;
}

std::weak_ordering compare_labels(const std::string& a, const std::string& b) {
  if (is_number(a) != is_number(b)) {
    return is_number(a) <=> is_number(b);
  }
  return is_number(a) ? compare_numbers(a, b) : a <=> b;
}

std::weak_ordering order_of(const Parts& a, const Parts& b) {
  const std::array<std::weak_ordering, 9> orders{
      compare_numbers(a.epoch, b.epoch),
      dotted::compare(a.release, b.release),
      sorting_phase(a) <=> sorting_phase(b),
      compare_numbers(a.phase_number, b.phase_number),
      a.post.has_value() <=> b.post.has_value(),
      compare_numbers(a.post.value_or(""), b.post.value_or("")),
      b.dev.has_value() <=> a.dev.has_value(),
      compare_numbers(a.dev.value_or(""), b.dev.value_or("")),
      std::lexicographical_compare_three_way(a.local.begin(), a.local.end(), b.local.begin(),
                                             b.local.end(), compare_labels)};
  const auto* first = std::ranges::find_if(orders, [](auto order) { return std::is_neq(order); });
  return first == orders.end() ? std::weak_ordering::equivalent : *first;
}

bool is_in_series(const Parts& version, std::string_view epoch, std::string_view series) {
  return std::is_eq(compare_numbers(version.epoch, epoch)) &&
         std::is_eq(dotted::compare_with_series(version.release, series));
}

// "<2.0" does not take 2.0rc1, though that sorts before 2.0.
bool is_below(const Parts& version, Parts bound) {
  if (bound.phase == Phase::final && !bound.dev) {
    bound.dev = "0";
  }
  return std::is_lt(order_of(version, bound));
}

// ">2.0" does not take 2.0.post1, though that sorts after 2.0.
bool is_above(Parts version, const Parts& bound) {
  if (version.post && !bound.post && !bound.dev) {
    version.post.reset();
    version.dev.reset();
  }
  return std::is_gt(order_of(version, bound));
}

struct Specifier {
  std::string_view sign;
  std::string_view operand;
  bool is_series = false;

  explicit Specifier(std::string_view text) : operand(text) {
    for (const std::string_view known : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
      if (sign.empty() && take(operand, known)) {
        sign = known;
      }
    }
    is_series = tests_equality() && operand.ends_with(".*");
    operand.remove_suffix(is_series ? 2 : 0);
  }

  [[nodiscard]] bool tests_equality() const { return sign == "==" || sign == "!="; }
};

}  // namespace

bool is_valid(std::string_view text) {
  return try_parse(text).has_value();
}

std::weak_ordering compare(std::string_view a, std::string_view b) {
  return order_of(parse(a), parse(b));
}

bool is_valid_specifier(std::string_view specifier) {
  const Specifier clause(specifier);
  if (clause.sign == "===") {
    return is_word(clause.operand, "._-+!*");
  }
  const auto bound = try_parse(clause.operand);
  if (clause.sign.empty() || !bound) {
    return false;
  }
  if (clause.tests_equality()) {
    return !clause.is_series || !bound->has_suffix();
  }
  return bound->local.empty() && (clause.sign != "~=" || contains(bound->release, "."));
}

bool satisfies(std::string_view version, std::string_view specifier) {
  const Specifier clause(specifier);
  if (clause.sign == "===") {
    return to_lower(version) == to_lower(clause.operand);
  }
  const Parts bound = parse(clause.operand);
  Parts found = parse(version);
  if (bound.local.empty()) {
    found.local.clear();
  }
  const auto order = order_of(found, bound);
  if (clause.tests_equality()) {
    const bool same =
        clause.is_series ? is_in_series(found, bound.epoch, bound.release) : std::is_eq(order);
    return same == (clause.sign == "==");
  }
  if (clause.sign == "~=") {
    return std::is_gteq(order) &&
           is_in_series(found, bound.epoch, bound.release.substr(0, bound.release.rfind('.')));
  }
  if (clause.sign.ends_with('=')) {
    return clause.sign == "<=" ? std::is_lteq(order) : std::is_gteq(order);
  }
  return clause.sign == "<" ? is_below(found, bound) : is_above(found, bound);
}

}  // namespace provision::versions::pep440
