#pragma once

#include "engine/state_folder.hpp"
#include "verify/depth.hpp"

namespace provision {

// The GPU checks that a recipe has yet to pass on this machine. An unchanged run checks only
// quickly, so without this record it would pass over a framework that has just failed.
class PendingVerification {
 public:
  PendingVerification(const StateFolder& state, const std::string& recipe);

  [[nodiscard]] verify::Depth depth() const { return m_depth; }
  // As against skipped, deferred or interrupted.
  [[nodiscard]] bool has_failed() const { return m_has_failed; }

  // These throw an Error if the record cannot be written.
  void add(verify::Depth depth, bool has_failed);
  void pass(verify::Depth depth);

 private:
  Path m_file;
  verify::Depth m_depth = verify::Depth::quick;
  bool m_has_failed = false;
};

}  // namespace provision
