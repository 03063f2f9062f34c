#include "engine/plan/sealed_json.hpp"

#include <fmt/core.h>

#include "util/encoding.hpp"
#include "util/error.hpp"
#include "util/json_depth.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

using Json = nlohmann::json;

// Sorts first, so that a file that was cut short is still known for what it is.
constexpr const char* k_kind_key = "$kind";

std::string text_of(const Json& json, int indent) {
  // What people read is ASCII, so that it cannot repaint their terminal.
  return json.dump(indent, ' ', indent >= 0, Json::error_handler_t::replace);
}

}  // namespace

std::string seal(const SealedFormat& format, Json json) {
  json[k_kind_key] = fmt::format("provision-{}", format.noun);
  json["format_version"] = format.version;
  json["sha256"] = Sha256::of(text_of(json, -1)).hex();
  return text_of(json, 2) + "\n";
}

bool is_sealed(const SealedFormat& format, std::string_view bytes) {
  std::string text;
  best_effort([&] { text = decode_if_marked({}, bytes); });
  std::erase_if(text, [](unsigned char byte) { return byte <= ' '; });
  return text.starts_with('{') &&
         contains(text, fmt::format(R"("{}":"provision-{}")", k_kind_key, format.noun));
}

Sha256 unseal(const SealedFormat& format, const std::string& name, std::string_view bytes,
              const std::function<void(const Json&)>& read) {
  const auto damage = [&](std::string_view how) {
    return Error(fmt::format("the {} {} is damaged: {}", format.noun, name, how),
                 std::string(format.remedy));
  };
  const std::string text = decode_text(name, bytes);
  if (!is_shallow_json(text)) {
    throw damage("it is nested too deeply");
  }
  Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) {
    throw damage("it is not whole JSON");
  }
  try {
    if (const int version = json.at("format_version"); version > format.version) {
      throw Error(fmt::format("the {} {} has format {}, and this provision reads up to {}",
                              format.noun, name, version, format.version),
                  "use the provision that made it, or a newer one");
    }
    const std::string stated = json.at("sha256");
    json.erase("sha256");
    Sha256 sha256 = Sha256::of(text_of(json, -1));
    if (sha256.hex() != stated) {
      throw damage("its content does not match its hash");
    }
    read(json);
    return sha256;
  } catch (const Json::exception& error) {
    throw damage(error.what());
  }
}

}  // namespace provision
