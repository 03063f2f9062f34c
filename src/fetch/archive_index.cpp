#include "fetch/archive_index.hpp"

#include <fmt/core.h>

#include <future>

#include "fetch/archive_reader.hpp"
#include "fetch/entry_name.hpp"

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

}  // namespace provision::fetch
