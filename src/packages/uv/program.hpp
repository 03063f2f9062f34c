#pragma once

#include "engine/context.hpp"
#include "engine/kind.hpp"

namespace provision {

// This is the release of uv that provision fetches, and what it takes in its place.
struct UvRelease {
  std::string version;
  std::optional<Download> wheel;  // It is unset if the catalog has none for the processor.
  std::string least;              // An older uv on the machine is passed over.
  std::string pythons;            // uv supports this range of them.
};

// `rows` is the catalog's table `uv`.
UvRelease uv_release(const std::string& arch, const std::vector<Value>& rows);

// This is the uv program: one that is on the machine, or else the pinned one, which is kept in the
// cache.
class Uv {
 public:
  // `release` is called only when uv has to run, so that an unchanged run reads no catalog.
  explicit Uv(std::function<UvRelease()> release) : m_read_release(std::move(release)) {}
  // Returns the one that a step used, by its undo data, or null if it used none.
  static std::shared_ptr<Uv> from(const Origin& origin);

  const UvRelease& release();
  // Throws an Error if the machine has none, and none of `indexes` has the pinned one. The path is
  // as programs see it.
  Path program(const Strings& indexes, const User& user, const Services& services);
  // Returns whether that is the pinned one.
  [[nodiscard]] bool is_fetched(const User& user) const { return m_fetched.contains(user.uid); }
  void add_undo_data(UndoData& data);

 private:
  Path fetch(const Strings& indexes, const User& user, const Services& services);

  std::function<UvRelease()> m_read_release;
  std::optional<UvRelease> m_release;
  std::map<uint32_t, Path> m_programs;  // The key is the user's id.
  std::set<uint32_t> m_fetched;
};

// Returns the one that all the goals made with `setting` share.
std::shared_ptr<Uv> uv_of(Setting& setting);

// Returns the flags that make uv choose wheels for the machine that a lock is for.
Strings uv_platform_flags(const Services& services);

}  // namespace provision
