#pragma once

#include <map>

#include "host/files.hpp"

namespace provision::fuzz {

// One of several texts in an input. Each starts with a line "@@ HEADING".
struct Section {
  std::string heading;
  std::string text;
};

std::vector<Section> sections_of(std::string_view input);

// Regular files, and the folders that their paths imply.
class MemoryFiles final : public host::FileView {
 public:
  void put(std::string path, std::string_view text) { m_files[std::move(path)] = text; }

  [[nodiscard]] FileState inspect(const Path& path) const override;
  [[nodiscard]] Path resolve(const Path& path) const override { return path; }
  [[nodiscard]] std::optional<std::string> read_start(const Path& path,
                                                      size_t limit) const override;
  [[nodiscard]] Sha256 hash(const Path& path) const override;
  [[nodiscard]] Strings list(const Path& folder) const override;
  [[nodiscard]] bool may_write_in(const Path& /*folder*/) const override { return true; }
  [[nodiscard]] uint64_t free_space(const Path& /*folder*/) const override { return UINT64_MAX; }

 private:
  std::map<std::string, std::string> m_files;
};

bool is_file_name(std::string_view text);

// For parsers that open files themselves. It lasts as long as this process.
const Path& scratch();
// Makes the folders too, and does not wait for the disk.
void write_file(const host::Files& files, const Path& path, std::string_view text);
// Returns the file's path on this machine.
Path write_scratch(std::string_view name, std::string_view text);

}  // namespace provision::fuzz
