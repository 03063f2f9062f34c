#pragma once

#include "engine/run/job.hpp"

namespace provision {

// All clones of an image would share a key that DKMS makes in it. As this ends, it deletes the
// private keys that have appeared in an image since it began.
class NewSigningKeys {
 public:
  explicit NewSigningKeys(const Job& job);
  NewSigningKeys(const NewSigningKeys&) = delete;
  NewSigningKeys& operator=(const NewSigningKeys&) = delete;
  ~NewSigningKeys();

 private:
  host::Files m_files;
  std::vector<Path> m_missing;
};

void perform(const BuildModule& build, const Job& job);

}  // namespace provision
