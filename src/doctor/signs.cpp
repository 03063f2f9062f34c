#include "doctor/signs.hpp"

#include "util/text.hpp"

namespace provision::doctor {
namespace {

// Dots are dropped, so that capability 8.6 is the 86 of sm_86.
std::vector<uint64_t> numbers_in(std::string_view text) {
  std::string digits = replace_all(text, ".", "");
  std::ranges::replace_if(
      digits, [](char c) { return !is_digit(c); }, ' ');
  std::vector<uint64_t> numbers;
  for (const auto& word : split_words(digits)) {
    numbers.push_back(parse_number(word).value_or(UINT64_MAX));
  }
  return numbers;
}

std::vector<uint64_t> first_known(const Strings& operands, const Captures& captures) {
  for (const auto& operand : operands) {
    if (const auto found = captures.find(operand); found != captures.end()) {
      return numbers_in(found->second);
    }
    if (parse_number(operand)) {
      return numbers_in(operand);
    }
  }
  return {};
}

// A card runs the code for its own major version, up to its own minor: 89 runs 86, but not 75.
bool runs(uint64_t card, uint64_t code) {
  constexpr uint64_t k_minors = 10;
  return card / k_minors == code / k_minors && card >= code;
}

std::string any_of(const Value& patterns) {
  return "[" + join(patterns.texts(), "|") + "]";
}

std::optional<Pattern> context_of(const Value& patterns) {
  return patterns.is_set() ? std::optional(Pattern::parse(any_of(patterns))) : std::nullopt;
}

Sign sign_of(const Value& entry) {
  if (entry.type == Value::Type::text) {
    return {.text = Pattern::parse(entry.text)};
  }
  Sign sign{.text = Pattern::parse(entry["text"].text),
            .after = context_of(entry["after"]),
            .not_after = context_of(entry["not_after"]),
            .says = entry["says"].text};
  if (entry.has("if")) {
    Strings names = sign.text.names();
    append(names, sign.after ? sign.after->names() : Strings());
    sign.comparison = Comparison::parse(entry["if"].text, names);
  }
  return sign;
}

Sign missing_library_sign(const Value& load_error, const Value& libraries) {
  const std::string library = "{library=" + any_of(libraries) + "}";
  return {
      .text = Pattern::parse(fill_placeholders(load_error["text"].text, {{"library", library}})),
      .says = "Not found: {library}."};
}

// What a fault lists under `key` must be in `table`.
void check_ids(const char* key, const std::string& table, const stack::Catalog& catalog,
               Problems& problems) {
  Strings ids;
  for (const auto& row : catalog.rows(table)) {
    ids.push_back(row["id"].text);
  }
  for (const auto& row : catalog.rows("failures")) {
    for (const auto& id : row[key].items) {
      if (!includes(ids, id.text)) {
        problems.add("no row of " + table + " is called '" + id.text + "'", suggest(id.text, ids),
                     id.position);
      }
    }
  }
}

}  // namespace

Comparison Comparison::parse(std::string_view text, const Strings& names) {
  const Strings words = split_words(text);
  if (words.size() != 3 || !includes(Strings{"<", ">", "!=", "runs"}, words[1])) {
    throw Error("'" + std::string(text) + "' is not a comparison",
                "write two captures with <, >, != or runs between them");
  }
  for (const auto& operand : split(words[0] + "|" + words[2], '|')) {
    if (!includes(names, operand) && !parse_number(operand)) {
      throw Error("the pattern captures no '" + operand + "'",
                  "capture it as {" + operand + "=<number>}");
    }
  }
  Comparison comparison;
  comparison.m_left = words[0];
  comparison.m_relation = words[1];
  comparison.m_right = split(words[2], '|');
  return comparison;
}

bool Comparison::holds(const Captures& captures) const {
  const auto left = first_known({m_left}, captures);
  const auto right = first_known(m_right, captures);
  if (left.empty() || right.empty()) {
    return false;
  }
  const uint64_t one = left.front();
  if (m_relation == "runs") {
    return std::ranges::any_of(right, [&](uint64_t code) { return runs(one, code); });
  }
  return std::ranges::all_of(right, [&](uint64_t other) {
    return one != other && (m_relation == "!=" || (m_relation == "<") == (one < other));
  });
}

std::vector<Sign> read_signs(const stack::Catalog& catalog) {
  std::vector<Sign> signs;
  Problems problems;
  for (const bool harmless : {true, false}) {
    for (const auto& row : catalog.rows(harmless ? "harmless" : "failures")) {
      const auto add = [&](Sign sign) {
        sign.id = row["id"].text;
        sign.harmless = harmless;
        signs.push_back(std::move(sign));
      };
      for (const auto& entry : row["signs"].items) {
        problems.attempt(entry.position, [&] { add(sign_of(entry)); });
      }
      if (const Value* libraries = row.find("libraries")) {
        problems.attempt(libraries->position, [&] {
          for (const auto& load_error : catalog.rows("load_errors")) {
            add(missing_library_sign(load_error, *libraries));
          }
        });
      }
    }
  }
  check_ids("explains", "failures", catalog, problems);
  check_ids("unless", "harmless", catalog, problems);
  problems.throw_if_any();
  return signs;
}

}  // namespace provision::doctor
