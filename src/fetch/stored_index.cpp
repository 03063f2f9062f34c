#include <nlohmann/json.hpp>

#include "fetch/archive_index.hpp"
#include "fetch/entry_name.hpp"
#include "fetch/url.hpp"
#include "util/error.hpp"

namespace provision::fetch {
namespace {

using Json = nlohmann::json;

constexpr int k_format_version = 1;

// Names are percent-encoded, because JSON cannot hold one that is not UTF-8.
Json store(const ArchiveEntry& entry) {
  Json stored{{"name", percent_encode(entry.name)},
              {"type", "directory"},
              {"mode", entry.mode.str()},
              {"modified", entry.modified},
              {"member", entry.data_member}};
  if (entry.sha256) {
    stored["type"] = "file";
    stored["size"] = entry.size;
    stored["sha256"] = entry.sha256->hex();
  } else if (entry.type == FileType::link) {
    stored["type"] = "link";
    stored["target"] = percent_encode(entry.link_target);
  }
  return stored;
}

ArchiveEntry restore(const Json& stored) {
  const auto text = [&](const char* key) { return stored.at(key).get<std::string>(); };
  ArchiveEntry entry{.name = percent_decode(text("name")),
                     .mode = Mode::parse(text("mode")),
                     .modified = stored.at("modified").get<int64_t>(),
                     .data_member = stored.at("member").get<size_t>()};
  if (entry.name.empty() || leads_outside(entry.name) || entry.name != tidy_name(entry.name)) {
    refuse_entry(entry.name, "has no valid name");
  }
  const std::string type = text("type");
  if (type == "file") {
    entry.size = stored.at("size").get<uint64_t>();
    entry.sha256 = Sha256::parse(text("sha256"));
  } else if (type == "link") {
    entry.type = FileType::link;
    entry.link_target = percent_decode(text("target"));
  } else if (type == "directory") {
    entry.type = FileType::directory;
  } else {
    refuse_entry(entry.name, "has no valid type");
  }
  return entry;
}

}  // namespace

std::string serialize_index(const ArchiveIndex& index) {
  Json entries = Json::array();
  for (const auto& entry : index) {
    entries.push_back(store(entry));
  }
  return Json{{"format_version", k_format_version}, {"entries", std::move(entries)}}.dump() + "\n";
}

std::optional<ArchiveIndex> parse_index(std::string_view text) {
  try {
    const Json stored = Json::parse(text);
    if (stored.at("format_version") != k_format_version || !stored.at("entries").is_array()) {
      return std::nullopt;
    }
    ArchiveIndex index;
    for (const auto& entry : stored.at("entries")) {
      index.push_back(restore(entry));
    }
    return index;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace provision::fetch
