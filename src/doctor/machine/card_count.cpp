// This file checks that the driver has every card on the PCI bus.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "stack/card_support.hpp"

namespace provision::doctor {
namespace {

// Where CUDA was not started, a card counts as listed if NVIDIA's module has it and it answers.
std::vector<host::CountedCard> count_by_files(const Context& context) {
  host::CudaView view;
  bool module_has_a_card = false;
  for (const auto& card : host::bus_cards(context.probe, context.facts)) {
    module_has_a_card = module_has_a_card || card.driver == "nvidia";
    if (card.driver == "nvidia" && !host::has_fallen_off(context.probe, card.gpu.address)) {
      view.listed.push_back(host::slot_of(card.gpu.address));
    }
  }
  if (!module_has_a_card) {
    return {};  // Then the fault is the driver's, and not one card's.
  }
  return host::take_census(context.probe, context.facts, view,
                           stack::misfit_finder(context.facts, context.files, context.catalog));
}

}  // namespace

void check_card_count(Context& context) {
  using host::CardState;
  if (!context.running || !context.has_card) {
    return;
  }
  Fault fault{"gpu-missing"};
  Strings fixes;
  for (const auto& each : context.cuda_starts ? context.counted_cards : count_by_files(context)) {
    if (each.state == CardState::missing || each.state == CardState::doubtful) {
      fault.evidence.push_back(each.str());
      fixes.push_back(fmt::format("For {}, {}.", each.card.gpu.address, each.remedy));
    } else if (context.cuda_starts && each.state != CardState::listed &&
               !host::keeps_for_guests(each.card.driver)) {
      context.note(fmt::format("One card cannot be used: {}.", each.str()));
    }
  }
  if (!fault.evidence.empty()) {
    fault.fix = join(fixes, " ");
    context.found(fault);
  }
}

}  // namespace provision::doctor
