// This file checks that the cards, the driver and the builds in use suit each other.

#include "stack/cards.hpp"

#include <fmt/core.h>

#include <functional>

#include "doctor/machine/checks.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

// An objection says what is wrong for one card, or is empty.
using Objection = std::function<std::string(const WantedCard&)>;

// An old card that only drives a screen beside a good one is no fault.
void judge(Context& context, Fault fault, const Objection& objection) {
  for (const auto& card : context.cards) {
    if (const std::string text = objection(card); !text.empty()) {
      fault.evidence.push_back(
          fmt::format("{} (compute capability {}) {}", card.name, card.capability, text));
    }
  }
  if (!fault.evidence.empty() && fault.evidence.size() == context.cards.size()) {
    context.found(fault);
    return;
  }
  for (const auto& line : fault.evidence) {
    context.note("One card cannot be used: " + line + ".");
  }
}

void check_module_suits(Context& context) {
  const auto objection = [&](const WantedCard& card) {
    return misfit_of(card, context.facts, context.probe, context.catalog)
        .value_or(host::Misfit{})
        .reason;
  };
  judge(context,
        {"no-devices-found",
         {},
         "Install the driver that the evidence asks for. A recipe with `driver` in its stack "
         "chooses one that suits the cards.",
         {},
         "The installed driver cannot start this card."},
        objection);
}

// `who` is built for the toolkit `cuda`.
void check_driver_age(Context& context, const std::string& driver, const std::string& who,
                      const std::string& cuda) {
  const Value& row =
      drivers_of(context.toolkit_row(cuda), has_windows_driver(context.facts), context.catalog);
  const std::string least = row["floor"].text_or(row["driver"].text);
  if (!least.empty() && dotted(driver) < dotted(least)) {
    context.found(
        {"driver-too-old",
         {fmt::format("{} uses CUDA {}, which needs driver {}; this one is {}", who, cuda, least,
                      driver)},
         fmt::format("Upgrade the driver to {} or later, or take a build for an older CUDA.{}",
                     least, driver_remedy(context.facts))});
  }
}

void check_card_is_new_enough(Context& context, const std::string& who, const std::string& cuda,
                              const Value& range) {
  const Value& oldest = context.toolkit_row(cuda)["oldest_gpu"];
  judge(context, {"gpu-too-old"}, [&](const WantedCard& card) -> std::string {
    // A wheel's lowest minor shifts from release to release, so only the major is held against it.
    const bool is_out =
        range.is_set() && !is_in_range(first_numbers(card.capability, 1) + ".9", range.text);
    return is_out || (oldest.is_set() && dotted(card.capability) < dotted(oldest.text))
               ? fmt::format("is below all that {} runs on with CUDA {}", who, cuda)
               : "";
  });
}

// PyTorch's builds hold machine code, which runs only within one major. Others hold PTX too.
void check_card_is_known(Context& context, const Framework& torch) {
  const Value& newest = context.toolkit_row(torch.cuda)["newest_gpu"];
  if (!newest.is_set()) {
    return;
  }
  judge(context, {"gpu-too-new"}, [&](const WantedCard& card) -> std::string {
    return dotted(first_numbers(card.capability, 1)) > dotted(newest.text)
               ? fmt::format("is above {}, the highest that CUDA {} of {} knows", newest.text,
                             torch.cuda, torch.label())
               : "";
  });
}

// With forward compatibility the library is newer than the module, and it decides.
std::string driver_in_effect(const Context& context) {
  const auto library = context.loader.find("libcuda.so.1");
  const bool is_compat =
      library && contains(library->real.str(), "compat") && contains(library->version, ".");
  const Facts& facts = context.facts;
  if (is_compat) {
    return library->version;
  }
  return leading_version(facts.installed_driver());
}

}  // namespace

void check_cards(Context& context) {
  if (!context.wants_gpu()) {
    return;
  }
  if (!context.cuda_starts) {
    check_module_suits(context);
  }
  const std::string driver = driver_in_effect(context);
  const auto check_user = [&](const std::string& who, const std::string& cuda, const Value& range) {
    if (!driver.empty()) {
      check_driver_age(context, driver, who, cuda);
    }
    check_card_is_new_enough(context, who, cuda, range);
  };
  bool has_build = false;
  for (const auto& framework :
       context.python ? context.python->frameworks : std::vector<Framework>{}) {
    if (framework.cuda.empty()) {
      continue;
    }
    has_build = true;
    // On Linux, check_binaries() reads the build's own code.
    if (!context.facts.is_windows()) {
      continue;
    }
    const bool is_torch = framework.table == "pytorch";
    const Value& index = context.catalog.row("pytorch_indexes", "cuda", framework.cuda);
    check_user(framework.label(), framework.cuda,
               is_torch && framework.stock ? index["gpus"] : framework.row["gpus"]);
    if (is_torch && framework.stock) {
      check_card_is_known(context, framework);
    }
  }
  if (const auto* cuda = context.wanted.expected.find("cuda");
      !has_build && cuda != nullptr && !cuda->version.empty()) {
    check_user("the recipe", cuda->version, {});
  }
}

// This file checks that the driver has every card on the PCI bus.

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
