#include "import/starter.hpp"

#include <fmt/core.h>

#include "host/pci_bus.hpp"
#include "import/completion.hpp"
#include "stack/cards.hpp"
#include "stack/releases.hpp"

namespace provision::draft {
namespace {

// Errors lose their positions, since they point into a recipe that the user has not seen.
stack::Resolution resolve(const Draft& draft, const Facts& facts, const Resolver& resolver) {
  try {
    return resolver(request_of(draft, facts));
  } catch (const Error& error) {
    std::vector<Problem> problems = error.problems();
    for (auto& problem : problems) {
      problem.position = {};
    }
    throw Error(problems);
  }
}

std::string why_of(const stack::Choice& choice, bool is_asked_for) {
  const std::string why =
      choice.is_named && is_asked_for ? "as you asked" + choice.remark : choice.why();
  return fmt::format("{}; from {}", why, choice.from);
}

// PyTorch's own, which a site's firewall may have to let through.
std::string index_of(const stack::Resolution& resolution) {
  for (const auto& resource : resolution.resources) {
    if (resource.kind == "pip" && resource.keys.has("index")) {
      return ", at " + resource.keys["index"].text;
    }
  }
  return "";
}

std::string venv_line(const std::string& python) {
  return fmt::format("python: {{version: {}, from: uv}}", scalar(python));
}

// A virtual environment must cost neither a toolkit on the system nor a framework's release.
bool serves_as_well(const stack::Resolution& in_venv, const stack::Resolution& in_conda,
                    const stack::Catalog& catalog) {
  return std::ranges::all_of(in_venv.choices, [&](const stack::Choice& choice) {
    const auto other =
        std::ranges::find(in_conda.choices, choice.component, &stack::Choice::component);
    if (choice.component == "python" || choice.component == "driver") {
      return true;
    }
    return choice.from == "pip" &&
           (catalog.framework(choice.component) == nullptr ||
            (other != in_conda.choices.end() && other->version == choice.version));
  });
}

// Returns nothing if the stack is better off in a conda environment.
std::optional<stack::Resolution> resolve_in_venv(Draft draft, const std::string& python,
                                                 const stack::Resolution& in_conda,
                                                 const Facts& facts, const stack::Catalog& catalog,
                                                 const Resolver& resolver) {
  std::erase_if(draft.stack, [](const Item& line) { return line.text.starts_with("python:"); });
  draft.stack.push_back({venv_line(python)});
  std::optional<stack::Resolution> in_venv;
  best_effort([&] { in_venv = resolve(draft, facts, resolver); });
  return in_venv && serves_as_well(*in_venv, in_conda, catalog) ? in_venv : std::nullopt;
}

// Adds the heading's cards and its notes. Returns the stack's lines about the cards.
Items card_lines(Draft& draft, const stack::Question& wanted, const Facts& facts,
                 const stack::Catalog& catalog) {
  if (wanted.cards.empty()) {
    if (!stack::lacks_card(facts) || wanted.ranges.contains("driver")) {
      return {};
    }
    draft.notes.emplace_back(
        "no NVIDIA card is in sight, so `apply` needs --skip-verify here; `--gpu none` takes "
        "builds for the CPU, and --gpu CARD writes for another machine");
    return {{"driver: {from: host}", "with no card, none is installed"}};
  }
  Strings cards;
  std::ranges::transform(wanted.cards, std::back_inserter(cards), [](const std::string& card) {
    return replace_all(as_name(card, ""), "-", " ");
  });
  if (is_without_gpu(wanted.cards)) {
    draft.heading = {"For " + facts.description + ", without a GPU."};
    return {{cards.size() == 1 ? "gpu: none" : "gpu: [" + join(cards, ", ") + "]",
             "builds for the CPU, and no driver"}};
  }
  draft.heading = {"For " + facts.description + ", with " + join(wanted.cards, ", ") + "."};
  stack::named_cards(Value::list_of(wanted.cards), catalog);
  return {{"gpu: [" + join(cards, ", ") + "]", "these must all work"}};
}

// What is written down stays the same on the next machine. The rest is told in comments.
Items lines_of(const stack::Resolution& resolution, const stack::Question& wanted,
               const stack::Catalog& catalog) {
  const std::string& plugin = catalog.framework(stack::Packaging::plugin).name;
  Items lines;
  for (const auto& choice : resolution.choices) {
    const std::string& name = choice.component;
    const bool is_asked_for = wanted.ranges.contains(name);
    const stack::Framework* framework = catalog.framework(name);
    const bool is_pinned = is_asked_for || framework != nullptr || name == "python" ||
                           (name == "cuda" && !wanted.ranges.contains(plugin));
    if (name == "driver" && choice.from == "host" && !is_asked_for) {
      continue;
    }
    const std::string version =
        choice.version.empty() && is_asked_for ? wanted.ranges.at(name) : choice.version;
    if (choice.from == "uv") {
      lines.push_back({venv_line(version), why_of(choice, is_asked_for)});
      continue;
    }
    lines.push_back(
        {fmt::format("{}{}: {}", is_pinned ? "" : "# ", name, scalar(version)),
         why_of(choice, is_asked_for) +
             (is_packaged(framework, stack::Packaging::indexes) ? index_of(resolution) : "") +
             (choice.from == "system" ? ", which takes root" : "")});
  }
  return lines;
}

}  // namespace

bool is_without_gpu(const Strings& cards) {
  return stack::wants_no_gpu(Value::map_of({{"gpu", Value::list_of(cards)}}));
}

std::string describe(const Facts& facts, const stack::Catalog& catalog) {
  Strings names;
  Strings unknown;
  for (const auto& card : stack::cards_of(facts, catalog, unknown)) {
    names.push_back(fmt::format("{} (compute capability {})", card.name, card.capability));
  }
  names.resize(names.size() + unknown.size(), "a card that the catalog lacks");
  const std::string& version = facts.installed_driver();
  std::string driver = facts.has_driver ? "a driver" : "no driver";
  driver = version.empty() ? driver : "driver " + version;
  return fmt::format("{}{}, with {} and {}", facts.description, facts.wsl ? " under WSL" : "",
                     names.empty() ? "no NVIDIA card in sight" : join(names, ", "), driver);
}

Draft starter(stack::Question wanted, const std::string& name, bool jupyter, const Facts& facts,
              const stack::Catalog& catalog, const Resolver& resolver) {
  Strings frameworks;
  for (const auto& entry : wanted.ranges) {
    append(frameworks,
           catalog.framework(entry.first) != nullptr ? Strings{entry.first} : Strings{});
  }
  if (frameworks.empty() && !wanted.ranges.contains("cuda") && !wanted.ranges.contains("driver")) {
    frameworks = {catalog.framework(stack::Packaging::indexes).name};
    wanted.ranges[frameworks.front()] = "latest";
  }
  const char* const ending = is_without_gpu(wanted.cards) ? "-cpu" : "-gpu";
  Draft draft{.heading = {"For " + describe(facts, catalog) + "."},
              .name = as_name(name, frameworks.empty() ? "cuda" : join(frameworks, "-") + ending),
              .os = facts.is_windows() ? "windows" : ""};
  const Items others = card_lines(draft, wanted, facts, catalog);
  for (const auto& [component, range] : wanted.ranges) {
    draft.stack.push_back({component + ": " + scalar(range)});
  }
  append(draft.stack, others);
  stack::Resolution resolution = resolve(draft, facts, resolver);
  const bool names_python = wanted.ranges.contains("python");
  if (!facts.is_windows() && (!frameworks.empty() || jupyter || names_python)) {
    const std::string python = names_python ? wanted.ranges.at("python") : "latest";
    resolution =
        resolve_in_venv(draft, python, resolution, facts, catalog, resolver).value_or(resolution);
  }

  draft.stack = lines_of(resolution, wanted, catalog);
  append(draft.stack, others);
  if (!frameworks.empty() || jupyter) {
    draft.stack.push_back({"packages: []", "such as [pandas, matplotlib]"});
    draft.stack.push_back(
        {jupyter ? "jupyter: true" : "# jupyter: true", "a kernel for this environment"});
  }
  append(draft.notes, resolve(draft, facts, resolver).warnings);
  for (const auto& warning : resolution.warnings) {
    add_once(draft.notes, warning);
  }
  return draft;
}

void serve_nvswitch(Draft& draft, const Machine& machine, const Resolver& resolver) {
  const Facts& facts = machine.facts;
  const host::Probe probe(machine.files(machine.self));
  if (facts.image || facts.is_windows() || facts.borrows_driver() || !host::uses_nvswitch(probe)) {
    return;
  }
  if (probe.has("/usr/bin/nv-fabricmanager")) {
    draft.stack.push_back({"# fabric_manager: true", "the NVSwitch needs it, and it is installed"});
    return;
  }
  Draft served = draft;
  served.stack.push_back(
      {"fabric_manager: true", "CUDA does not start behind an NVSwitch without it"});
  try {
    resolve(served, facts, resolver);
    draft = served;
  } catch (const Error& error) {
    draft.notes.push_back(fmt::format(
        "this machine's NVSwitch needs Fabric Manager, which you must install: {}", error.what()));
  }
}

}  // namespace provision::draft
