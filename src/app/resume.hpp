#pragma once

#include "engine/context.hpp"
#include "fetch/network.hpp"
#include "recipe/recipe.hpp"

// Rebooting, and going on afterwards.
namespace provision {

// The hidden command that the next boot runs.
inline constexpr std::string_view k_resume_command = "resume-after-reboot";

// All that a run was started with, so that the next boot can start it again.
struct Resumption {
  Strings arguments;
  Path folder;
  recipe::Texts texts;
  std::map<std::string, std::string> environment;
  std::map<std::string, Path> paths;  // By flag, since the working folder may be gone.
  std::string user;
};

// The stored form. Reading throws an Error if that is damaged.
std::string record_of(const Resumption& run);
Resumption parse_resumption(const std::string& text);

// Throws an Error unless this user can reboot this machine, and be started again.
void require_means_to_reboot(const Machine& machine);
// Keeps `run`, the way to the network and this program for the next boot, and asks for a
// reboot. If that fails, it keeps nothing and throws an Error.
void reboot_and_resume(Resumption run, const Services& services);
// Gives what was kept, once: no later boot finds it. Throws an Error if there is nothing.
Resumption take_resumption();
// Removes the unit or the RunOnce entry, and all that was kept for it.
void clear_resumption();

// A recipe's record of the reboot that it last asked for, so that it never asks twice in vain.
class RebootRequest {
 public:
  // `recipe` tells one recipe and its choices from another.
  RebootRequest(const Services& services, const Sha256& recipe);

  // Whether an earlier boot asked for a reboot for one of these reasons.
  [[nodiscard]] bool was_in_vain(const Strings& reasons) const;
  void record(const Strings& reasons) const;
  // Returns whether a reboot had been asked for.
  [[nodiscard]] bool forget() const;

 private:
  Path m_file;
  std::string m_boot_id;
};

}  // namespace provision
