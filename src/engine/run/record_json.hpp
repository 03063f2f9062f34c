#pragma once

#include <nlohmann/json.hpp>

#include "engine/effect.hpp"
#include "util/error.hpp"

// The journal and the ledger share this JSON.
namespace provision {

using Json = nlohmann::ordered_json;
// Reading needs no order, and an ordered object copies all that it holds each time that it grows.
using ParsedJson = nlohmann::json;

inline constexpr int k_state_format = 1;

// A later release of provision wrote the file. Unlike damage, this is never worked around.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

// Throws NewerFormat, or Json::exception if it has no version.
void require_known_format(const ParsedJson& record, const Path& file);
// Throws an Error unless `text` is one JSON object.
ParsedJson parse_record(std::string_view text);
std::string line_of(const Json& record);

// These two let a name that is not UTF-8 pass through JSON unchanged.
std::string escaped(std::string_view text);
std::string unescaped(const ParsedJson& text);

Json json_of(const Origin& origin);
Json json_of(const Effect& effect);
// These two throw Json::exception or an Error for JSON that json_of() cannot have written.
std::shared_ptr<const Origin> origin_of(const ParsedJson& json);
Effect effect_of(const ParsedJson& json, std::shared_ptr<const Origin> origin);

}  // namespace provision
