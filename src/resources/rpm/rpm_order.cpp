#include "resources/rpm/rpm_order.hpp"

#include <fmt/core.h>

#include "base/quote.hpp"

namespace provision::resources {
namespace {

constexpr std::string_view k_script = "rpm/script";

// dnf takes .rpm files only before any other request, so `install` comes early.
std::vector<Strings> lines_of(const RpmOrder& order) {
  std::vector<Strings> lines;
  const auto add = [&](Strings verb, const Strings& targets) {
    if (!targets.empty()) {
      append(verb, targets);
      lines.push_back(std::move(verb));
    }
  };
  add({"module", "enable"}, order.streams);
  add({"list"}, order.list);
  add({"install"}, order.install);
  add({"reinstall"}, order.reinstall);
  add({"downgrade"}, order.downgrade);
  add({"remove"}, order.remove);
  return lines;
}

}  // namespace

Strings RpmOrder::command(const RpmTool& tool, RpmRun run) const {
  Strings words = rpm_program(tool, run);
  words.emplace_back(run == RpmRun::real ? "--assumeyes" : "--assumeno");
  if (!list.empty()) {
    // The shell would forget --showduplicates.
    words.emplace_back("--setopt=showdupesfromrepos=1");
  } else if (tool.is_dnf() && !install.empty()) {
    words.emplace_back("--allowerasing");
  }
  for (const auto& glob : excluded) {
    words.push_back("--exclude=" + glob);
  }
  const auto lines = lines_of(*this);
  append(words, lines.size() == 1 ? lines.front()
                                  : Strings{"shell", fmt::format("{}/{}", k_scratch, k_script)});
  return words;
}

Strings RpmOrder::script(const RpmTool& tool) const {
  Strings lines;
  for (const auto& words : lines_of(*this)) {
    lines.push_back(join(words, " "));
  }
  if (lines.size() == 1) {
    return {};
  }
  // Without `run`, dnf does the transaction as the shell ends, and then its exit code counts.
  if (!tool.is_dnf()) {
    lines.emplace_back("run");
  }
  return lines;
}

CommandResult RpmOrder::try_out(const Services& services) const {
  Workbench& bench = services.bench;
  const User& user = services.machine.self;
  const RpmTool tool = rpm_tool(services.machine.facts);
  bench.put(user, k_script,
            replace_all(join(script(tool), "\n") + "\n", k_scratch,
                        command_line({bench.scratch(user).str()})));
  CommandResult result = probe_rpm(command(tool, RpmRun::trial), bench);
  services.events(Trace{result.out + result.err});
  return result;
}

}  // namespace provision::resources
