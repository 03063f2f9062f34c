// A journal or a ledger, taken as far as the plan that reverses it on an empty tree.

#include "apply/ledger.hpp"
#include "fuzz/support/bench.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"
#include "plan/plan.hpp"
#include "resources/revert/reversal.hpp"

namespace provision::fuzz {
namespace {

using resources::Depth;

apply::Ledger ledger_in(std::string_view text) {
  const Path file("/state");
  if (auto ledger = parsed([&] { return apply::parse_ledger(file, text); })) {
    return *ledger;
  }
  apply::Run run = apply::parse_journal(file, text);
  run.number = 1;
  accepts([&] { apply::runs_to_undo({run}, std::nullopt); });
  apply::Ledger ledger;
  ledger.add({run});
  return ledger;
}

void plan_the_way_back(const apply::Ledger& ledger) {
  static const Path k_tree = write_scratch("tree/etc/os-release", "ID=debian\n").parent().parent();
  static const resources::Machine k_machine = resources::Machine::open(k_tree, std::nullopt);
  const Bench bench(k_machine);
  const resources::Services& services = bench.services();
  Effects effects;
  for (const auto& holding : ledger.holdings) {
    effects.push_back(holding.effect);
  }
  for (const auto manner : {resources::Manner::undo, resources::Manner::remove}) {
    accepts([&] {
      const auto back = resources::goals_of({manner, merged(effects)}, services, Depth::solve);
      plan::make_plan(back.goals, services, Depth::solve);
    });
  }
  plan::make_plan(resources::repair_goals(ledger.loose, services), services, Depth::solve);
}

void fuzz_state(std::string_view input) {
  host::KnownHashes hashes;
  hashes.recall([&] { return std::string(input); });
  static_cast<void>(hashes.find({}));
  if (const auto ledger = parsed([&] { return ledger_in(input); })) {
    const std::string written = apply::text_of(*ledger);
    require(apply::text_of(apply::parse_ledger(Path("/state"), written)) == written,
            "a ledger reads back");
    accepts([&] { plan_the_way_back(*ledger); });
  }
}

const Registration k_state("state", fuzz_state);

}  // namespace
}  // namespace provision::fuzz
