#pragma once

#include "model/archive.hpp"
#include "resources/machine.hpp"

namespace provision::resources {

// Where the records of one root and one user lie, outside that root. This class only reads them.
class StateFolder {
 public:
  StateFolder(const Path& state_directory, const Machine& machine);

  [[nodiscard]] const Path& path() const { return m_path; }
  [[nodiscard]] Path index_file(const Sha256& archive) const;
  [[nodiscard]] Path unfinished_file(const std::string& step_id) const;

  [[nodiscard]] std::optional<ArchiveIndex> archive_index(const Sha256& archive) const;
  [[nodiscard]] bool is_unfinished(const std::string& step_id) const;

 private:
  Path m_path;
};

}  // namespace provision::resources
