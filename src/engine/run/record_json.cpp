#include "engine/run/record_json.hpp"

#include <fmt/core.h>

#include <array>

#include "engine/projected_view.hpp"
#include "engine/subject.hpp"
#include "fetch/url.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

constexpr auto k_types =
    std::to_array<std::string_view>({"missing", "file", "folder", "link", "other"});

FileState file_state_of(const ParsedJson& json) {
  const auto* type = std::ranges::find(k_types, json.at("type").get<std::string>());
  if (type == k_types.end()) {
    throw Error("an unknown type of file");
  }
  FileState state{.type = static_cast<FileType>(type - k_types.begin()),
                  .mode = Mode::parse(json.at("mode").get<std::string>()),
                  .uid = json.at("uid"),
                  .gid = json.at("gid"),
                  .modified = json.at("modified"),
                  .names = json.value("names", uint64_t{1}),
                  .inode = json.value("inode", uint64_t{0})};
  if (json.contains("extended")) {
    state.extended.emplace();
    for (const auto& each : json["extended"].items()) {
      state.extended->emplace(unescaped(each.key()), unescaped(each.value()));
    }
  }
  return state;
}

// Undo relies on these checks.
void require_sound(const Effect& effect) {
  const bool is_link = effect.before.starts_with(k_link_digest);
  const bool has_hash =
      (effect.subject == subjects::k_path || effect.subject == subjects::k_block ||
       effect.subject == subjects::k_variable) &&
      hash_in(effect.before);
  if (effect.subject == subjects::k_path &&
      (is_link != (effect.old.type == FileType::link) ||
       has_hash != (effect.old.type == FileType::regular) ||
       (effect.before == k_missing_digest) == effect.old.exists())) {
    throw Error("a path's former state contradicts its type");
  }
  if (effect.name.starts_with('-') && !effect.subject->traits.is_named_freely) {
    throw Error("a name that a program would take for a flag");
  }
}

// No record holds a float, and converting a huge one to an integer is undefined.
bool holds_float(const ParsedJson& json) {
  return json.is_structured() ? std::ranges::any_of(json, holds_float) : json.is_number_float();
}

// Most fields of most records are empty, and an archive has thousands of records.
void drop_empty(Json& json) {
  for (auto each = json.begin(); each != json.end();) {
    const bool is_empty = *each == Json("") || *each == false || each->empty();
    each = is_empty ? json.erase(each) : std::next(each);
  }
}

}  // namespace

void require_known_format(const ParsedJson& record, const Path& file) {
  if (const int64_t version = record.at("format_version"); version > k_state_format) {
    throw NewerFormat(fmt::format("{} has format {}, and this provision reads up to {}", file.str(),
                                  version, k_state_format),
                      "use the provision that wrote it, or a newer one");
  }
}

ParsedJson parse_record(std::string_view text) {
  // The parser's own callback would take time with the square of a list's length.
  auto json = parse_leniently<ParsedJson>(text);
  if (!json.is_object() || holds_float(json)) {
    throw Error("it is not whole JSON");
  }
  return json;
}

std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string escaped(std::string_view text) {
  const bool is_plain = printable(text) == text;
  std::string result;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    result += byte == '%' || (!is_plain && code > '~') ? fmt::format("%{:02x}", code)
                                                       : std::string(1, byte);
  }
  return result;
}

std::string unescaped(const ParsedJson& text) {
  const auto& coded = text.get_ref<const std::string&>();
  return contains(coded, "%") ? fetch::percent_decode(coded) : coded;
}

Json json_of(const Origin& origin) {
  Json means = Json::object();
  for (const auto& [name, words] : origin.undo_data) {
    for (const auto& word : words) {
      // Undo needs paths and names exactly, even if a secret happens to be one of their words.
      means[name].push_back(escaped(hide_credentials(word)));
    }
  }
  Json json{{"step", redact(origin.id)},
            {"kind", origin.kind},
            {"title", redact(origin.title)},
            {"uid", origin.uid},
            {"began", origin.began},
            {"takes_back", origin.takes_back},
            {"needs_reboot", origin.needs_reboot},
            {"disturbs_gpus", origin.disturbs_gpus},
            {"means", means}};
  drop_empty(json);
  return json;
}

Json json_of(const Effect& effect) {
  Json json{{"subject", effect.subject->name},
            {"place", effect.place == Path() ? "" : escaped(effect.place.str())},
            {"name", escaped(effect.name)},
            {"before", escaped(effect.before)},
            {"after", escaped(effect.after)},
            {"detail", effect.detail},
            {"component", effect.component},
            {"asked_for", effect.asked_for},
            {"in_part", effect.in_part},
            {"secret", effect.secret}};
  drop_empty(json);
  if (effect.pending) {
    json["pending"] = escaped(*effect.pending);
  }
  if (const FileState& old = effect.old; old.exists()) {
    json["old"] = {{"type", k_types.at(static_cast<size_t>(old.type))},
                   {"mode", old.mode.str()},
                   {"uid", old.uid},
                   {"gid", old.gid},
                   {"modified", old.modified}};
    if (old.is_hard_linked()) {
      json["old"].update({{"names", old.names}, {"inode", old.inode}});
    }
    if (old.extended) {
      Json& extended = json["old"]["extended"] = Json::object();
      for (const auto& [name, value] : *old.extended) {
        extended[escaped(name)] = escaped(value);
      }
    }
  }
  return json;
}

std::shared_ptr<const Origin> origin_of(const ParsedJson& json) {
  Origin origin{.id = json.at("step"),
                .kind = json.at("kind"),
                .title = json.value("title", ""),
                .uid = json.at("uid"),
                .began = json.at("began"),
                .takes_back = json.value("takes_back", false),
                .needs_reboot = json.value("needs_reboot", false),
                .disturbs_gpus = json.value("disturbs_gpus", false)};
  const ParsedJson means = json.value("means", ParsedJson::object());
  for (const auto& each : means.items()) {
    for (const auto& word : each.value()) {
      origin.undo_data[each.key()].push_back(unescaped(word));
    }
  }
  return std::make_shared<const Origin>(std::move(origin));
}

Effect effect_of(const ParsedJson& json, std::shared_ptr<const Origin> origin) {
  const auto text = [&](const char* key) { return json.contains(key) ? unescaped(json[key]) : ""; };
  const auto subject =
      std::ranges::find(Subject::all(), json.at("subject").get<std::string>(), &Subject::name);
  if (subject == Subject::all().end()) {
    throw Error("an unknown subject");
  }
  Effect effect{.subject = *subject,
                .place = json.contains("place") ? Path(text("place")) : Path(),
                .name = text("name"),
                .before = text("before"),
                .after = text("after"),
                .pending = json.contains("pending") ? std::optional(text("pending")) : std::nullopt,
                .detail = json.value("detail", ""),
                .component = json.value("component", ""),
                .old = json.contains("old") ? file_state_of(json["old"]) : FileState{},
                .asked_for = json.value("asked_for", false),
                .in_part = json.value("in_part", false),
                .secret = json.value("secret", false),
                .origin = std::move(origin)};
  require_sound(effect);
  return effect;
}

}  // namespace provision
