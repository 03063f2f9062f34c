#pragma once

#include <ftw.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "base/path.hpp"

namespace provision {

// A new private folder for one test, removed with all that it holds. Its path has no links.
class ScratchFolder {
 public:
  ScratchFolder() : m_path(make()) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    constexpr int k_open_folders = 32;
    nftw(m_path.str().c_str(), unlock, k_open_folders, FTW_PHYS | FTW_MOUNT);
    nftw(m_path.str().c_str(), erase, k_open_folders, FTW_PHYS | FTW_MOUNT | FTW_DEPTH);
  }

  [[nodiscard]] const Path& path() const { return m_path; }

 private:
  static Path make() {
    const char* base = std::getenv("TMPDIR");
    std::string name = base != nullptr && *base != '\0' ? base : "/tmp";
    name += "/provision-test-XXXXXX";
    const std::unique_ptr<char, void (*)(void*)> real(
        mkdtemp(name.data()) != nullptr ? realpath(name.c_str(), nullptr) : nullptr, std::free);
    if (!real) {
      throw Error("cannot make the scratch folder " + name);
    }
    return Path(real.get());
  }

  // An ordinary user cannot empty a read-only folder.
  static int unlock(const char* path, const struct stat* /*status*/, int type, FTW* /*place*/) {
    if (type == FTW_D || type == FTW_DNR) {
      chmod(path, S_IRWXU);
    }
    return 0;
  }

  static int erase(const char* path, const struct stat* /*status*/, int /*type*/, FTW* /*place*/) {
    static_cast<void>(std::remove(path));
    return 0;
  }

  Path m_path;
};

}  // namespace provision
