// A journal or a ledger, taken as far as the plan that reverses it on an empty tree.

#include "engine/ledger/ledger.hpp"
#include "engine/plan/plan.hpp"
#include "engine/undo/reversal.hpp"
#include "fuzz/support/bench.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"

namespace provision::fuzz {
namespace {

Ledger ledger_in(std::string_view text) {
  const Path file("/state");
  if (auto ledger = parsed([&] { return parse_ledger(file, text); })) {
    return *ledger;
  }
  Run run = parse_journal(file, text);
  run.number = 1;
  accepts([&] { runs_to_undo({run}, std::nullopt); });
  Ledger ledger;
  ledger.add({run});
  return ledger;
}

void plan_the_way_back(const Ledger& ledger) {
  static const Path k_tree = write_scratch("tree/etc/os-release", "ID=debian\n").parent().parent();
  static const Machine k_machine = Machine::open(k_tree, std::nullopt);
  const Bench tools(k_machine);
  const Services& services = tools.services();
  Effects effects;
  for (const auto& holding : ledger.holdings) {
    effects.push_back(holding.effect);
  }
  for (const auto manner : {Manner::undo, Manner::remove}) {
    accepts([&] {
      const auto back = goals_of({manner, merged(effects)}, services, Depth::solve);
      make_plan(back.goals, services, Depth::solve);
    });
  }
  make_plan(repair_goals(ledger.unfinished_effects, services), services, Depth::solve);
}

void fuzz_state(std::string_view input) {
  host::KnownHashes hashes;
  hashes.recall([&] { return std::string(input); });
  static_cast<void>(hashes.find({}));
  if (const auto ledger = parsed([&] { return ledger_in(input); })) {
    const std::string written = text_of(*ledger);
    require(text_of(parse_ledger(Path("/state"), written)) == written, "a ledger reads back");
    accepts([&] { plan_the_way_back(*ledger); });
  }
}

const Registration k_state("state", fuzz_state);

}  // namespace
}  // namespace provision::fuzz
