#pragma once

#include <span>

#include "engine/lock.hpp"
#include "engine/named.hpp"
#include "engine/projected_view.hpp"
#include "engine/state_folder.hpp"
#include "engine/step.hpp"
#include "engine/tool_environment.hpp"
#include "fetch/downloader.hpp"

namespace provision {

class PackageDatabase;

// How far planning goes.
enum class Depth {
  preview,  // An imagined machine: no network, no programs.
  look,     // What differs: no network, no writes.
  solve,    // What to do about it: solvers run, and write to the cache and scratch.
};

// What lasts for a whole run.
struct Services {
  const Machine& machine;
  const StateFolder& state;
  const fetch::Downloader& downloader;
  ToolEnvironment& tools;
  EventSink events;
  const Lock* lock = nullptr;  // Under --locked.

  // Its place in the cache, where it is fetched if need be.
  [[nodiscard]] Path obtain(const Download& download) const;
};

// What a goal is given to plan with.
struct Context : Services {
  Depth depth = Depth::look;
  Projection projection;
  Strings warnings;
  Named named;
  std::span<const Step> earlier;                    // The steps planned so far.
  std::shared_ptr<const PackageDatabase> packages;  // Read by the first goal that needs it.
  Strings unrecoverable;  // What should come back and cannot, such as a file with no backup.

  [[nodiscard]] ProjectedView files(const User& actor) const {
    return {machine.files(actor), projection};
  }

  // Notes that the step writes in `folder`, and whether that takes root.
  void require_access(Step& step, const Path& folder) const;
  // Notes that the step needs a download, and how large that is.
  void require_download(Step& step, Download download) const;
  // Where a download can be read now, without the network.
  [[nodiscard]] std::optional<Path> at_hand(const Download& download) const;
};

// Unpacked size to download size, where an index or a lock gives only the latter.
inline constexpr uint64_t k_usual_growth = 5;

// Shows a solver's answer in a step.
void add_packages(Step& step, ChangePackages packages);
// The words for a step that later ones must reckon with.
std::string cause_of(const Step& step);

}  // namespace provision
