#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <string>
#include <vector>

#include "util/error.hpp"

namespace provision::fetch {

inline constexpr int64_t k_sample_time = 1'600'000'000;

struct Sample {
  std::string name;
  std::string text;  // The content, or a link's target.
  unsigned mode = 0644;
  unsigned type = AE_IFREG;  // 0 for a hard link.
  // If not empty, only these runs of `text` are stored, each an offset and a length.
  std::vector<std::pair<int64_t, int64_t>> runs;
};

inline Sample folder(const std::string& name, unsigned mode = 0755) {
  return {name, "", mode, AE_IFDIR};
}

inline Sample soft_link(const std::string& name, const std::string& target) {
  return {name, target, 0777, AE_IFLNK};
}

inline Sample hard_link(const std::string& name, const std::string& target) {
  return {name, target, 0644, 0};
}

inline void add_sample(archive* writer, const Sample& sample) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> owner(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry* entry = owner.get();
  const std::string content = sample.type == AE_IFREG ? sample.text : "";
  archive_entry_set_pathname(entry, sample.name.c_str());
  archive_entry_set_mode(entry, (sample.type != 0 ? sample.type : AE_IFREG) | sample.mode);
  archive_entry_set_mtime(entry, k_sample_time, 0);
  archive_entry_set_size(entry, static_cast<int64_t>(content.size()));
  if (sample.type == AE_IFLNK) {
    archive_entry_set_symlink(entry, sample.text.c_str());
  } else if (sample.type == 0) {
    archive_entry_set_hardlink(entry, sample.text.c_str());
  }
  for (const auto& [offset, length] : sample.runs) {
    archive_entry_sparse_add_entry(entry, offset, length);
  }
  if (archive_write_header(writer, entry) < ARCHIVE_WARN ||
      (!content.empty() && archive_write_data(writer, content.data(), content.size()) < 0)) {
    throw Error("cannot add " + sample.name);
  }
}

// `format` and `filter` are libarchive's names.
inline std::string make_archive(const std::vector<Sample>& samples, const char* format = "gnutar",
                                const char* filter = nullptr) {
  std::string data;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const auto keep = [](archive* /*writer*/, void* to, const void* bytes, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  if (archive_write_set_format_by_name(writer.get(), format) != ARCHIVE_OK ||
      (filter != nullptr && archive_write_add_filter_by_name(writer.get(), filter) != ARCHIVE_OK) ||
      archive_write_set_bytes_in_last_block(writer.get(), 1) != ARCHIVE_OK ||
      archive_write_open(writer.get(), &data, nullptr, keep, nullptr) != ARCHIVE_OK) {
    throw Error(archive_error_string(writer.get()));
  }
  for (const auto& sample : samples) {
    add_sample(writer.get(), sample);
  }
  archive_write_close(writer.get());
  return data;
}

}  // namespace provision::fetch
