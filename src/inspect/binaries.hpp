#pragma once

#include <deque>

#include "inspect/device_code.hpp"
#include "util/path.hpp"

namespace provision::inspect {

// This is what has been read of one library or program.
struct Binary {
  // Throws no Error: what went wrong is in `problem`.
  Binary(Path its_path, const Elf::Opener& opener);

  [[nodiscard]] bool has_kernels() const {
    return !code.containers.empty() || code.unread > 0 || !code_problem.empty();
  }

  Path path;
  std::optional<Elf> elf;
  std::string problem;        // It says why there is no `elf`.
  bool is_damaged = false;    // The loader would fail too. Otherwise the file is only unreadable.
  bool is_extension = false;  // Python can import it.
  bool is_for_amd = false;
  DeviceCode code;
  std::string code_problem;
};

// Looking up symbols takes many small reads, which mostly fall on the same few pages.
struct CachedPage {
  uint64_t file = 0;
  uint64_t number = 0;
  std::string bytes;
};

// Reads each file once, however many names lead to it.
class Binaries {
 public:
  explicit Binaries(const host::FileView& files) : m_files(files) {}

  // Returns null if there is no such file.
  const Binary* at(const Path& path);
  // Returns whether the folder has such an entry. It is fast for a folder that is asked about
  // often.
  bool has(const Path& path);
  // Returns the folder with its links followed.
  const Path& real_folder(const Path& folder);
  // Adds a file that lies in an archive. It cannot be read again.
  void add(const Path& path, const std::shared_ptr<const host::OpenFile>& file);

  [[nodiscard]] const host::FileView& files() const { return m_files; }

 private:
  std::shared_ptr<const host::OpenFile> open(const Path& path);

  const host::FileView& m_files;
  std::map<Path, Binary> m_binaries;
  std::map<Path, const Binary*> m_names;
  std::map<Path, Strings> m_listings;
  std::map<Path, Path> m_real_folders;
  std::deque<Path> m_open;
  std::vector<CachedPage> m_pages;
  uint64_t m_opened = 0;
};

// Returns whether it is a name such as libx.so or libx.so.1.2.
bool is_library_name(std::string_view name);
// Returns whether the file's name matches a glob. One with a '/' is matched with the path's end.
bool matches_any(const Strings& globs, const Path& path);

// Returns whether it needs a library whose name matches a glob.
bool needs_any(const Binary& binary, const Strings& globs);

}  // namespace provision::inspect
