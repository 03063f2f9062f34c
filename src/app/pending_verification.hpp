#pragma once

#include "engine/state_folder.hpp"
#include "verify/depth.hpp"

namespace provision {

// This records the GPU checks that a recipe has yet to pass on this machine. A run with no changes
// checks only quickly, so it would otherwise miss a framework that has just failed.
class PendingVerification {
 public:
  PendingVerification(const StateFolder& state, const std::string& recipe);

  [[nodiscard]] verify::Depth depth() const { return m_depth; }
  // Checks that were only skipped, deferred or interrupted have not failed.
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
