#include "engine/reboot.hpp"

namespace provision {

bool can_reboot(const Facts& facts) {
  return !facts.image && !facts.wsl && !facts.container;
}

bool reboots(const Step& step) {
  return !step.operations.empty() && std::holds_alternative<Reboot>(step.operations.front());
}

std::string owed_for(const Step& step) {
  return printable(cause_of(step)) + " takes effect at the next boot";
}

Path reboot_mark(const StateFolder& state, const std::string& recipe) {
  return state.path() / "reboot-owed-by" / Sha256::of(recipe).hex();
}

}  // namespace provision
