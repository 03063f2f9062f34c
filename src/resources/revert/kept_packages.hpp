#pragma once

#include "resources/revert/parts.hpp"

// Which of an environment's packages can go back without breaking one that stays.
namespace provision::resources {

struct WayBack {
  Solution solution;
  std::map<std::string, std::string> kept;  // Each with the package for whose sake it stays.
};

// `effects` are those on one Python's packages.
WayBack pip_way_back(const Effects& effects, Manner manner, const host::FileView& files,
                     const User& user, const Facts& facts);
// `pip` is what goes back among the pip packages of the same environment.
WayBack conda_way_back(const Effects& effects, const Solution& pip, Manner manner,
                       const host::FileView& files, const User& user, const Facts& facts);

}  // namespace provision::resources
