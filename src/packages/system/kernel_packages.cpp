#include "packages/system/kernel_packages.hpp"

namespace provision {

bool is_kernel_package(const std::string& name) {
  return name.starts_with("linux-") || name.starts_with("kernel");
}

std::vector<Path> generated_signing_keys() {
  return {Path("/var/lib/dkms/mok.key"), Path("/var/lib/shim-signed/mok/MOK.priv")};
}

NewSigningKeys::NewSigningKeys(const Job& job) : m_files(job.files) {
  for (const auto& key : generated_signing_keys()) {
    if (job.machine.facts.image && !m_files.inspect(key).exists()) {
      m_missing.push_back(key);
    }
  }
}

NewSigningKeys::~NewSigningKeys() {
  Problems shown_by_the_next_plan;
  for (const auto& key : m_missing) {
    shown_by_the_next_plan.attempt({}, [&] { m_files.remove(key); });
  }
}

}  // namespace provision
