#pragma once

#include "engine/goal.hpp"
#include "engine/run/job.hpp"

// This file has what installing packages needs to know of kernels and DKMS.
namespace provision {

// The build of a module waits for this claim.
inline const Claim k_kernels{"kernels"};
bool is_kernel_package(const std::string& name);

// Returns the private keys that DKMS makes by itself, when it first builds a module.
std::vector<Path> generated_signing_keys();

// All clones of an image would share a key that DKMS makes in it. So the destructor deletes the
// private keys that have appeared in an image since the constructor ran.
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

}  // namespace provision
