#pragma once

#include "packages/conda/transaction.hpp"
#include "packages/pip/wheels.hpp"

namespace provision {

// The Carrier takes pip's packages along when conda changes the series of Python. It skips work
// that is already done, so that a repair can continue after a kill.
class Carrier {
 public:
  // It is made before conda runs. It fetches the new wheels, and changes nothing.
  Carrier(const CarryOver& carry, const Path& prefix, const Job& job);

  void record_intent();
  // This is called once the new Python is installed.
  void finish();

 private:
  void rewrite_scripts() const;
  void delete_dropped(const SitePackages& site, const std::set<Path>& taken) const;
  void move(const Path& from, const Path& to, const std::set<Path>& taken) const;
  // Returns true if nothing is left of the folder.
  bool clear_byte_code(const Path& folder) const;

  const CarryOver& m_carry;
  Path m_prefix;
  const Job& m_job;
  PipTransaction m_pip;
  SitePackages m_old;
  PackageEffects m_effects;
  std::set<Path> m_kept_files;
  std::optional<Wheels> m_wheels;
};

}  // namespace provision
