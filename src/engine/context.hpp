#pragma once

#include <span>

#include "engine/lock.hpp"
#include "engine/named.hpp"
#include "engine/projected_view.hpp"
#include "engine/state_folder.hpp"
#include "engine/step.hpp"
#include "engine/tool_environment.hpp"
#include "fetch/downloader.hpp"
#include "recipe/value.hpp"

namespace provision {

class PackageDatabase;
struct Kind;

// This says how far planning goes.
enum class Depth {
  preview,  // The machine is only a description, so planning uses no network and runs no program.
  look,     // Planning finds what differs, with no network and no writes.
  solve,    // Solvers run too, and they write to the cache and the scratch folder.
};

// This looks at wheels that have been fetched, before they are installed.
class WheelCheck {
 public:
  virtual ~WheelCheck() = default;
  // `folder` is on this machine, and holds them packed or unpacked. Throws an Error to refuse them.
  virtual void require_usable(const Path& folder, const Strings& requirements,
                              const User& user) const = 0;
};

// This returns the rows of a table of the catalog. It is a function since few runs need any.
using CatalogRows = std::function<std::vector<Value>(std::string_view table)>;

// These objects last for a whole run.
struct Services {
  const Machine& machine;
  const StateFolder& state;
  const fetch::Downloader& downloader;
  ToolEnvironment& tools;
  EventSink events;
  const Lock* lock = nullptr;  // It is set under --locked.
  std::shared_ptr<const WheelCheck> wheel_check;
  CatalogRows catalog;
  // This returns the compute capabilities of the cards, for a package that is built from source.
  std::function<Strings()> capabilities;
  const std::vector<Kind>* kinds = nullptr;  // Undo looks up the kind that a journal names.

  // Fetches the download if the cache lacks it, and returns its path there.
  [[nodiscard]] Path obtain(const Download& download) const;
};

// An obstacle is something of another type at a path, which provision will not replace.
enum class Obstacles { refused, drift };

// A goal gets this to plan with.
struct Context : Services {
  Depth depth = Depth::look;
  Obstacles obstacles = Obstacles::refused;
  Projection projection;
  Strings warnings;
  Named named;
  std::span<const Step> earlier;                    // These steps have been planned so far.
  std::shared_ptr<const PackageDatabase> packages;  // The first goal that needs it reads it.
  // Each entry is something that undo cannot restore, such as a file with no backup.
  Strings unrecoverable;

  [[nodiscard]] ProjectedView files(const User& actor) const {
    return {machine.files(actor), projection};
  }

  // Notes that the step writes in `folder`, and whether that takes root.
  void require_access(Step& step, const Path& folder) const;
  // Notes that the step needs a download, and how large that is.
  void require_download(Step& step, Download download) const;
  // Returns the path of a local copy of the download, if there is one.
  [[nodiscard]] std::optional<Path> at_hand(const Download& download) const;
};

// Packages unpack to about this many times their download size. It is used where an index or a lock
// gives no unpacked size.
inline constexpr uint64_t k_usual_growth = 5;

// Shows a solver's answer in a step.
void add_packages(Step& step, ChangePackages packages);
// Returns the name by which messages about later steps refer to this one.
std::string cause_of(const Step& step);

}  // namespace provision
