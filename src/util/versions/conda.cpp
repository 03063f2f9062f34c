#include "util/versions/conda.hpp"

#include "util/text.hpp"
#include "util/versions/scan.hpp"

namespace provision::versions::conda {
namespace {

// An atom is a run of digits, of stars or of letters. The default is the zero that pads a short
// version.
struct Atom {
  enum class Kind { stars, dev, word, number, post };  // The oldest comes first.
  Kind kind = Kind::number;
  std::string text;
};

using Component = std::vector<Atom>;  // A component lies between two dots.
using Components = std::vector<Component>;

struct Parts {
  Components main;  // The epoch is its first component.
  Components local;
};

Atom take_atom(std::string_view& text) {
  if (is_digit(text[0])) {
    return {Atom::Kind::number, std::string(take_while(text, is_digit))};
  }
  if (text[0] == '*') {
    return {Atom::Kind::stars, std::string(take_while(text, [](char c) { return c == '*'; }))};
  }
  const std::string_view word = take_until(text, "0123456789*");
  if (word == "dev" || word == "post") {
    return {word == "dev" ? Atom::Kind::dev : Atom::Kind::post};
  }
  return {Atom::Kind::word, std::string(word)};
}

Component parse_component(std::string_view text) {
  Component atoms;
  if (!text.empty() && !is_digit(text[0])) {
    atoms.emplace_back();  // 1.1.a1 is 1.1.0a1.
  }
  while (!text.empty()) {
    atoms.push_back(take_atom(text));
  }
  return atoms;
}

Components parse_components(std::string_view text) {
  Components components;
  for (const auto& component : split(text, '.')) {
    components.push_back(parse_component(component));
  }
  return components;
}

Parts parse(std::string_view text) {
  const std::string lower = replace_all(to_lower(text), "-", "_");
  std::string_view rest = lower;
  const std::string epoch(contains(rest, "!") ? take_until(rest, "!") : "0");
  take(rest, "!");
  const std::string_view written = take_until(rest, "+");
  std::string main = replace_all(written, "_", ".");
  if (written.ends_with('_')) {
    // This is no separator: conda writes 1.0.1_ so that OpenSSL's 1.0.1 sorts before 1.0.1a.
    main.back() = '_';
  }
  return {parse_components(epoch + "." + main),
          take(rest, "+") ? parse_components(replace_all(rest, "_", ".")) : Components()};
}

template <typename Item>
const Item& padded_at(const std::vector<Item>& items, size_t index) {
  static const Item k_padding;
  return index < items.size() ? items[index] : k_padding;
}

std::weak_ordering order_of(const Atom& a, const Atom& b) {
  if (a.kind != b.kind) {
    return a.kind <=> b.kind;
  }
  return a.kind == Atom::Kind::number ? compare_numbers(a.text, b.text) : a.text <=> b.text;
}

// Compares at most `limit` items.
template <typename Item>
std::weak_ordering order_of(const std::vector<Item>& a, const std::vector<Item>& b,
                            size_t limit = SIZE_MAX) {
  const size_t count = std::min(limit, std::max(a.size(), b.size()));
  auto order = std::weak_ordering::equivalent;
  for (size_t i = 0; std::is_eq(order) && i < count; ++i) {
    order = order_of(padded_at(a, i), padded_at(b, i));
  }
  return order;
}

bool has_prefix(const Atom& atom, const Atom& prefix) {
  if (prefix.kind == Atom::Kind::number) {
    return std::is_eq(order_of(atom, prefix));
  }
  return atom.kind == prefix.kind && atom.text.starts_with(prefix.text);
}

template <typename Item>
bool has_prefix(const std::vector<Item>& items, const std::vector<Item>& prefix) {
  const size_t last = prefix.size() - 1;
  return std::is_eq(order_of(items, prefix, last)) &&
         has_prefix(padded_at(items, last), prefix.back());
}

}  // namespace

bool is_valid(std::string_view text) {
  const Strings around_epoch = split(text, '!');
  const bool has_good_epoch = around_epoch.size() == 2 && is_number(around_epoch[0]);
  if (!is_word(text, contains(text, "_") ? ".*+!_" : ".*+!-") ||
      (around_epoch.size() > 1 && !has_good_epoch) || std::ranges::count(text, '+') > 1) {
    return false;
  }
  const Parts parts = parse(text);
  const auto is_empty = [](const Component& component) { return component.empty(); };
  return std::ranges::none_of(parts.main, is_empty) && std::ranges::none_of(parts.local, is_empty);
}

std::weak_ordering compare(std::string_view a, std::string_view b) {
  const Parts left = parse(a);
  const Parts right = parse(b);
  const auto order = order_of(left.main, right.main);
  return std::is_eq(order) ? order_of(left.local, right.local) : order;
}

bool starts_with(std::string_view version, std::string_view prefix) {
  const Parts whole = parse(version);
  const Parts start = parse(prefix);
  if (start.local.empty()) {
    return has_prefix(whole.main, start.main);
  }
  return std::is_eq(order_of(whole.main, start.main)) && has_prefix(whole.local, start.local);
}

}  // namespace provision::versions::conda
