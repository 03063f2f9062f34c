#include "util/versions/rpm.hpp"

#include "util/text.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions::rpm {
namespace {

constexpr std::string_view k_marks = "._+~^";

struct Segment {
  enum class Kind { tilde, end, caret, letters, digits };  // The oldest comes first.
  Kind kind;
  std::string_view text;
};

Segment take_segment(std::string_view& text) {
  take_while(text, [](char c) { return c == '.' || c == '_' || c == '+'; });
  if (text.empty()) {
    return {Segment::Kind::end};
  }
  if (take(text, "~")) {
    return {Segment::Kind::tilde};
  }
  if (take(text, "^")) {
    return {Segment::Kind::caret};
  }
  if (is_digit(text[0])) {
    return {Segment::Kind::digits, take_while(text, is_digit)};
  }
  return {Segment::Kind::letters, take_while(text, is_letter)};
}

std::weak_ordering compare_segments(const Segment& a, const Segment& b) {
  if (a.kind != b.kind) {
    return a.kind <=> b.kind;
  }
  return a.kind == Segment::Kind::digits ? compare_numbers(a.text, b.text) : a.text <=> b.text;
}

std::weak_ordering compare_parts(std::string_view a, std::string_view b) {
  auto order = std::weak_ordering::equivalent;
  while (std::is_eq(order) && !(a.empty() && b.empty())) {
    order = compare_segments(take_segment(a), take_segment(b));
  }
  return order;
}

std::weak_ordering compare_without_release(const Evr& a, const Evr& b) {
  const auto order = compare_numbers(a.epoch.value_or(""), b.epoch.value_or(""));
  return std::is_eq(order) ? compare_parts(a.version, b.version) : order;
}

}  // namespace

bool is_valid(std::string_view text) {
  const Evr parts(text);
  return is_number(parts.epoch.value_or("0")) && is_word(parts.version, k_marks) &&
         is_word(parts.release.value_or("0"), k_marks);
}

std::weak_ordering compare(std::string_view a, std::string_view b) {
  const Evr left(a);
  const Evr right(b);
  if (const auto order = compare_without_release(left, right); std::is_neq(order)) {
    return order;
  }
  if (left.release && right.release) {
    return compare_parts(*left.release, *right.release);
  }
  return left.release.has_value() <=> right.release.has_value();
}

std::weak_ordering compare_with_bound(std::string_view version, std::string_view bound) {
  const Evr limit(bound);
  return limit.release ? compare(version, bound) : compare_without_release(Evr(version), limit);
}

}  // namespace provision::versions::rpm
