#pragma once

#include "engine/context.hpp"
#include "engine/kind.hpp"

namespace provision {

// This is the release of pixi that provision fetches, and what it takes in its place.
struct PixiRelease {
  std::optional<Download> package;  // It is unset if the catalog has none for the processor.
  std::string least;                // An older pixi on the machine is passed over.
};

// This is the pixi program: one that is on the machine, or else the pinned one, which is kept in
// the cache.
class Pixi {
 public:
  // `release` is called only when pixi has to run, so that an unchanged run reads no catalog.
  explicit Pixi(std::function<PixiRelease()> release) : m_read_release(std::move(release)) {}
  // Returns the one that a step used, by its undo data.
  static std::shared_ptr<Pixi> from(const Origin& origin);

  // Throws an Error if the machine has none, and the pinned one cannot be fetched.
  Path program(const User& user, const Services& services);
  [[nodiscard]] UndoData undo_data() const;

 private:
  std::function<PixiRelease()> m_read_release;
  std::map<uint32_t, Path> m_programs;  // The key is the user's id.
};

// The goals of a run share this.
struct PixiOffer {
  std::shared_ptr<Pixi> pixi;
  Strings upgrades;  // The names that a lock does not have are ignored.
  // It is asked only when planning cannot go on without running a project's build code.
  std::function<bool()> may_run_build_code;
};

void offer_pixi(Setting& setting, Strings upgrades, std::function<bool()> may_run_build_code);
PixiOffer pixi_offer_of(const Setting& setting);

}  // namespace provision
