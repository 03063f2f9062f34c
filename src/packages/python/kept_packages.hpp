#pragma once

#include "engine/undo/reversal.hpp"
#include "packages/pip/site_packages.hpp"

// These functions tell which of an environment's packages can go back without breaking one that
// stays.
namespace provision {

struct WayBack {
  Solution solution;
  std::map<std::string, std::string> kept;  // The value is the package for whose sake it stays.
  bool is_new_venv = false;  // Packages stay because their virtual environment was made anew.
};

// `effects` are those on one Python's packages.
WayBack pip_way_back(const Effects& effects, Manner manner, const host::FileView& files,
                     const User& user, const Services& services);
// `pip` is what goes back among the pip packages of the same environment.
WayBack conda_way_back(const Effects& effects, const Solution& pip, Manner manner,
                       const host::FileView& files, const User& user, const Services& services);

// Makes the step destructive if a package that comes back `needs` another version of one that
// stays.
void note_unmet_needs(const std::map<std::string, Strings>& needs, const Solution& solution,
                      const SitePackages& site, Step& step, const Facts& facts);

}  // namespace provision
