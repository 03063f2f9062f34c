#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace provision {

// A limit bounds input, far above real use. docs/safety.md lists them all.
struct Limit {
  uint64_t most = 0;
  std::string_view unit;  // An empty unit means bytes.
  std::string_view hint;

  // Throws an Error that reads "SUBJECT is past the limit of 64 levels of nesting".
  void require(uint64_t amount, std::string_view subject, const Position& position = {}) const;
};

namespace limits {

inline constexpr Limit k_recipe_size{16'000'000, "", "put large content in `source` files"};
inline constexpr Limit k_plan_size{256'000'000, "", "check that it is the right file"};
inline constexpr Limit k_expanded_size{64'000'000, "", "use fewer aliases and variables"};
inline constexpr Limit k_values{1'000'000, "values", "use fewer aliases"};
inline constexpr Limit k_nesting{64, "levels of nesting", "flatten it"};
inline constexpr Limit k_includes{1'000, "included recipes", "join some of them"};
inline constexpr Limit k_resources{20'000, "resources", "put many files in one `archive`"};
inline constexpr Limit k_download_size{100'000'000'000, "", "check that it is the right file"};
inline constexpr Limit k_unpacked_size{200'000'000'000, "", "check that it is the right file"};
inline constexpr Limit k_archive_entries{200'000, "entries", "split it into several"};
inline constexpr Limit k_entry_names{32'000'000, "", "split it into several"};
inline constexpr Limit k_edited_size{16'000'000, "", "put the block in a file of its own"};
inline constexpr Limit k_entry_name{4'096, "bytes", "check that it is the right file"};

}  // namespace limits
// The JSON library copies and prints by recursion, so deep nesting would overflow the stack. Ask
// this before parsing what is copied or printed. No real document comes near the limit.
bool is_shallow_json(std::string_view text);

// Text that is not JSON, or is too deep, gives a value that is neither an object nor a list. This
// is a template so that the header need not include the JSON library.
template <typename Json>
Json parse_leniently(std::string_view text) {
  return is_shallow_json(text) ? Json::parse(text, nullptr, false) : Json();
}

}  // namespace provision
