#pragma once

#include "packages/conda/transaction.hpp"
#include "packages/pip/wheels.hpp"

namespace provision {

// Takes pip's packages along when conda changes the series of Python. What it finds done is left
// as it is, so that a repair can go on after a kill.
class Carrier {
 public:
  // Before conda runs. It fetches the new wheels, and changes nothing.
  Carrier(const CarryOver& carry, const Path& prefix, const Job& job);

  void record_intent();
  // Once the new Python is there.
  void finish();

 private:
  void rewrite_scripts() const;
  void delete_dropped(const SitePackages& site, const std::set<Path>& taken) const;
  void move(const Path& from, const Path& to, const std::set<Path>& taken) const;
  // True if nothing is left of it.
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
