#pragma once

#include "engine/run/job.hpp"
#include "engine/undo/parts.hpp"
#include "packages/python/undo.hpp"

// Tells the journal what conda or pip is about to do, and afterwards what else they did.
namespace provision {

class PackageEffects {
 public:
  // `sample` gives the subject and the place.
  PackageEffects(Effect sample, std::function<Inventory()> inventory, Strings asked_for,
                 const Job& job);

  // `origin_of` says where the installed version of a package came from.
  void expect(const Solution& solution,
              const std::function<std::string(const std::string&)>& origin_of);
  // Returns what has changed otherwise than expected, as it is now.
  Inventory settle();

 private:
  Effect m_sample;
  std::function<Inventory()> m_inventory;
  Strings m_asked_for;
  const Job& m_job;
  Inventory m_expected;
};

// Keeps copies of files that a package manager is about to delete or overwrite.
void back_up_files(const std::vector<Path>& paths, const Job& job);

}  // namespace provision
