#include "fetch/archive_index.hpp"

#include <fmt/core.h>

#include <future>
#include <nlohmann/json.hpp>

#include "fetch/archive_reader.hpp"
#include "fetch/entry_name.hpp"
#include "fetch/url.hpp"
#include "util/error.hpp"

namespace provision::fetch {
namespace {

Mode safe_mode(const Member& member) {
  constexpr uint32_t k_dropped = 06022;
  const bool is_folder = member.type == FileType::directory;
  if (member.mode.bits == 0) {  // Some zip tools state no mode.
    return is_folder ? k_folder_mode : k_file_mode;
  }
  // The owner has to fill a folder, and to read a file in order to check it.
  return {(member.mode.bits & ~k_dropped) | (is_folder ? 0700U : 0400U)};
}

ArchiveEntry linked_entry(const Member& member, const std::string& target,
                          const EntriesByName& earlier) {
  const std::string link = fmt::format("is a hard link to '{}'", printable(target));
  if (leads_outside(target)) {
    refuse_entry(member.name, link + ", outside the destination");
  }
  const auto found = earlier.find(tidy_name(target));
  if (found == earlier.end() || found->second.type == FileType::directory) {
    refuse_entry(member.name, link + ", which is not one of the archive's files");
  }
  return found->second;
}

// The next megabyte is decompressed while another thread gives this one to `sink`.
void stream_ahead(ArchiveReader& reader, const host::ByteSink& sink) {
  constexpr size_t k_batch = size_t{1} << 20U;
  std::string filling;
  std::string draining;
  std::future<void> drained;  // This is declared last, so that its thread ends first.
  reader.stream([&](std::string_view data) {
    if (filling.append(data).size() >= k_batch) {
      if (drained.valid()) {
        drained.get();
      }
      filling.swap(draining);
      filling.clear();
      drained = std::async(std::launch::async | std::launch::deferred, [&] { sink(draining); });
    }
  });
  if (drained.valid()) {
    drained.get();
  }
  sink(filling);
}

ArchiveEntry read_entry(const Member& member, ArchiveReader& reader, Spool* spool) {
  if (member.type == FileType::other) {
    refuse_entry(member.name, "is a device, a pipe or a socket");
  }
  if (member.type == FileType::link && member.link_target.empty()) {
    refuse_entry(member.name, "is a link without a target");
  }
  ArchiveEntry entry{.type = member.type,
                     .mode = safe_mode(member),
                     .modified = member.modified,
                     .link_target = member.link_target,
                     .data_member = member.number};
  if (member.type == FileType::regular) {
    Sha256Stream hash;
    if (spool != nullptr) {
      spool->begin(member.number);
    }
    stream_ahead(reader, [&](std::string_view data) {
      hash.update(data);
      if (spool != nullptr) {
        spool->write(data);
      }
      entry.size += data.size();
    });
    entry.sha256 = hash.finish();
  }
  return entry;
}

}  // namespace

ArchiveIndex index_archive(const Path& file, Spool* spool) {
  ArchiveReader reader(file);
  EntriesByName entries;
  while (const auto member = reader.next()) {
    if (leads_outside(member->name)) {
      refuse_entry(member->name, "would land outside the destination");
    }
    ArchiveEntry entry = member->hard_link_target
                             ? linked_entry(*member, *member->hard_link_target, entries)
                             : read_entry(*member, reader, spool);
    entry.name = tidy_name(member->name);
    if (!entry.name.empty()) {
      entries[entry.name] = entry;
    } else if (entry.type != FileType::directory) {
      refuse_entry(member->name, "would replace the destination");
    }
  }
  require_tree(entries);

  ArchiveIndex index;
  for (auto& [name, entry] : entries) {
    index.push_back(std::move(entry));
  }
  std::ranges::stable_sort(index, {}, &ArchiveEntry::data_member);
  return index;
}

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
