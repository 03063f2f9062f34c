#pragma once

#include "host/files.hpp"
#include "host/system.hpp"
#include "util/error.hpp"

namespace provision {

// A new private folder for one test, removed with all that it holds. Its path has no links.
class ScratchFolder {
 public:
  ScratchFolder()
      : m_path(m_files.resolve(
            m_files.make_unique_folder(host::temporary_folder(), "provision-test-"))) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    best_effort([this] { m_files.remove_tree(m_path); });
  }

  [[nodiscard]] const Path& path() const { return m_path; }

 private:
  host::Files m_files;
  Path m_path;
};

}  // namespace provision
