// A file from a server: an OpenPGP key or an archive. A tar's checksums would stop nearly every
// change, so an input that lists "TYPE<tab>NAME<tab>TARGET", a folder first, is packed into one.

#include <archive.h>
#include <archive_entry.h>

#include "fetch/archive_index.hpp"
#include "fetch/openpgp.hpp"
#include "fetch/unpack.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"

namespace provision::fuzz {
namespace {

void check_keys(std::string_view bytes) {
  for (const auto& key : parsed([&] {
                           return fetch::read_public_keys(bytes);
                         }).value_or(std::vector<fetch::PublicKey>{})) {
    for (const auto& form : {key.packets, fetch::armour(key)}) {
      const auto again = fetch::read_public_keys(form);
      require(again.size() == 1 && again[0].packets == key.packets &&
                  again[0].fingerprint == key.fingerprint,
              "a key reads back, and alone");
    }
  }
  if (const auto fingerprint = parsed([&] { return fetch::Fingerprint::parse(bytes); })) {
    require(fetch::Fingerprint::parse(fingerprint->hex()) == *fingerprint,
            "a fingerprint reads back");
  }
}

std::string pack(std::string_view listing) {
  std::string tar;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  archive_write_set_format_gnutar(writer.get());
  archive_write_set_bytes_per_block(writer.get(), 0);
  const auto keep = [](archive*, void* text, const void* data, size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer.get(), &tar, nullptr, keep, nullptr);
  for (const auto& line : split_lines(listing)) {
    Strings words = split(line, '\t');
    words.resize(3);
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), words[1].c_str());
    archive_entry_set_mode(entry.get(), (words[0] == "folder" ? AE_IFDIR : AE_IFREG) | 06777);
    if (words[0] == "link") {
      archive_entry_set_filetype(entry.get(), AE_IFLNK);
      archive_entry_set_symlink(entry.get(), words[2].c_str());
    } else if (words[0] == "hard") {
      archive_entry_set_hardlink(entry.get(), words[2].c_str());
    }
    archive_write_header(writer.get(), entry.get());
  }
  archive_write_close(writer.get());
  return tar;
}

void check_places(const ArchiveIndex& index, const ArchiveLayout& layout) {
  std::map<Path, FileType> seen{{layout.destination, FileType::directory}};
  for (const auto& [path, entry] : parsed([&] {
                                     return fetch::place(index, layout);
                                   }).value_or(std::vector<fetch::PlacedEntry>{})) {
    const auto parent = seen.find(path.parent());
    require(parent != seen.end() && parent->second == FileType::directory,
            "an entry lands in the destination, or in a folder that came before it");
    require(seen.emplace(path, entry.type).second, "no two entries land in one place");
    require(entry.type == FileType::link || (entry.mode.bits & 06022U) == 0, "a mode is safe");
  }
}

void check_archive(std::string_view bytes) {
  const Path file = write_scratch("download", bytes);
  const auto index = parsed([&] { return fetch::index_archive(file); });
  if (!index) {
    return;
  }
  const std::string stored = fetch::serialize_index(*index);
  const auto again = fetch::parse_index(stored);
  require(again && fetch::serialize_index(*again) == stored, "an index reads back");
  check_places(*index, {Path("/opt/a")});
  check_places(*index, {Path("/opt/a"), 1, {"lib*"}, {"*.a"}});
  check_places(*index, {Path(R"(C:\a)")});
  check_places(*index, {Path(R"(C:\a)"), 1});
}

void fuzz_downloads(std::string_view input) {
  check_keys(input);
  check_archive(input.starts_with("folder\t") ? pack(input) : input);
}

const Registration k_downloads("downloads", fuzz_downloads);

}  // namespace
}  // namespace provision::fuzz
