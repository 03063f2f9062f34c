#pragma once

#include "engine/goal.hpp"
#include "engine/run/job.hpp"

// What installing packages has to know of kernels and DKMS.
namespace provision {

// What the build of a module waits for.
inline const Claim k_kernels{"kernels"};
bool is_kernel_package(const std::string& name);

// The private keys that DKMS makes by itself, when it first builds a module.
std::vector<Path> generated_signing_keys();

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

}  // namespace provision
