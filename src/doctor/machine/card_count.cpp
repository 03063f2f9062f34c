// Whether the driver has every card of the PCI bus.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "stack/card_support.hpp"

namespace provision::doctor {
namespace {

// Where CUDA was not started, a card counts as listed if NVIDIA's module has it and it answers.
std::vector<host::CountedCard> count_by_files(const Scene& scene) {
  host::CudaView view;
  bool module_has_a_card = false;
  for (const auto& card : host::bus_cards(scene.probe, scene.facts)) {
    module_has_a_card = module_has_a_card || card.driver == "nvidia";
    if (card.driver == "nvidia" && !host::has_fallen_off(scene.probe, card.gpu.address)) {
      view.listed.push_back(host::slot_of(card.gpu.address));
    }
  }
  if (!module_has_a_card) {
    return {};  // Then the fault is the driver's, and not one card's.
  }
  return host::take_census(scene.probe, scene.facts, view,
                           stack::misfit_finder(scene.facts, scene.files, scene.catalog));
}

}  // namespace

void check_card_count(Scene& scene) {
  using host::CardState;
  if (!scene.running || !scene.has_card) {
    return;
  }
  Fault fault{"gpu-missing"};
  Strings fixes;
  for (const auto& each : scene.cuda_starts ? scene.counted_cards : count_by_files(scene)) {
    if (each.state == CardState::missing || each.state == CardState::doubtful) {
      fault.evidence.push_back(each.str());
      fixes.push_back(fmt::format("For {}, {}.", each.card.gpu.address, each.remedy));
    } else if (scene.cuda_starts && each.state != CardState::listed &&
               !host::keeps_for_guests(each.card.driver)) {
      scene.note(fmt::format("One card cannot be used: {}.", each.str()));
    }
  }
  if (!fault.evidence.empty()) {
    fault.fix = join(fixes, " ");
    scene.found(fault);
  }
}

}  // namespace provision::doctor
