#include "cli/usage.hpp"

#include <map>

namespace provision::cli {
namespace {

constexpr const char* k_recipe = " --set --set-file --with --catalog";
constexpr const char* k_place = " --root --user --state-dir --cache-dir";
constexpr const char* k_network = " --mirror --proxy --ca-file --offline";
constexpr const char* k_planning =
    " --upgrade --prune --replace --locked --lock-file --image --no-first-boot --deep";
constexpr const char* k_changing =
    " --yes --dry-run --allow-destructive --wait-idle --allow-busy --lock-timeout --jobs";
constexpr const char* k_verifying = " --verify --verify-timeout --junit";
constexpr const char* k_versions =
    " --pytorch --tensorflow --jax --python --cuda --cudnn --driver --gpu";

std::string flags(const Strings& groups) {
  return join(groups, " ");
}

std::vector<CommandUsage> starting_commands() {
  return {
      {"init",
       "Write a first recipe that suits this machine",
       Argument::none,
       flags({k_versions,
              "--jupyter --name --capture --env --out --yes --facts --root --user --catalog"}),
       {{"init", "Ask a few questions"},
        {"init --pytorch 2.5 --out recipe.yaml", "PyTorch 2.5, with what suits it here"},
        {"init --capture", "Describe what is installed, to copy this machine"}}},
      {"import",
       "Turn a conda or pip file into a recipe",
       Argument::file,
       "--name --python --out --catalog",
       {{"import environment.yml --out recipe.yaml", "Also takes conda's explicit lists"},
        {"import requirements.txt --python 3.11", "With that Python"}}},
      {"versions",
       "Say what works with a framework, a toolkit or a card",
       Argument::none,
       flags({k_versions, "--format --catalog"}),
       {{"versions --tensorflow 2.10", "Its Pythons, CUDA, cuDNN, drivers and cards"},
        {"versions --gpu \"GTX 1080 Ti\"", "What still runs on that card"},
        {"versions", "All the tables"}}},
      {"list", "List the shipped recipes", Argument::none, "", {{"list", "Each name is a RECIPE"}}},
      {"validate",
       "Check a recipe's syntax and versions",
       Argument::recipe,
       k_recipe,
       {{"validate recipe.yaml", "Reads nothing of this machine"}}},
      {"plan",
       "Show what apply would do, and change nothing",
       Argument::recipe,
       flags({"--out --format --fresh --facts", k_recipe, k_planning, k_place, k_network}),
       {{"plan recipe.yaml", "Each step, diff, command and package"},
        {"plan recipe.yaml --out plan.json", "Save it, for review and `apply plan.json`"},
        {"plan --fresh ubuntu2404-cuda12-torch", "Preview a new install of another system"}}},
      {"apply",
       "Plan, show, run and verify",
       Argument::recipe,
       flags({k_changing, "--reboot --skip-verify", k_verifying, k_recipe, k_planning, k_place,
              k_network}),
       {{"apply recipe.yaml", "Shows the plan, and asks first"},
        {"apply recipe.yaml --yes --prune", "Also remove what it no longer names"}}},
      {"check",
       "Report drift, with no network and no writes",
       Argument::recipe,
       flags({"--prometheus", k_recipe, k_planning, k_place}),
       {{"check recipe.yaml", "Exits 2 if apply has work to do"}}},
      {"verify",
       "Prove that the GPUs work, and the stack on them",
       Argument::recipe_or_none,
       flags({k_verifying, "--out --prometheus --locked --lock-file --user", k_recipe}),
       {{"verify", "The cards, and the Python of this shell"},
        {"verify recipe.yaml --verify full", "That recipe's stack, at length"}}},
      {"doctor",
       "Say what is wrong with this machine or a log, and how to fix it",
       Argument::recipe_or_none,
       flags({"--log --report --fix", k_changing, k_recipe, k_place, k_network}),
       {{"doctor", "Examine this machine"},
        {"doctor --log error.txt", "Name the fault in a log"},
        {"doctor recipe.yaml --fix", "Fix what a recipe can"}}},
  };
}

std::vector<CommandUsage> further_commands() {
  return {
      {"history",
       "List past runs, or show one",
       Argument::run,
       flags({"--prune --keep --older-than --dry-run --yes", k_place}),
       {{"history", "The runs"},
        {"history --prune --keep 5", "Delete older runs and their backups"}}},
      {"undo",
       "Take back a run, by default the last",
       Argument::run,
       flags({k_changing, "--format --set --set-file", k_place, k_network}),
       {{"undo --dry-run", "Show what would be taken back"}, {"undo 1", "Take back run 1"}}},
      {"remove",
       "Uninstall what a recipe has made",
       Argument::recipe,
       flags({k_changing, "--format --set", k_place, k_network}),
       {{"remove recipe.yaml", "What other recipes own too stays"}}},
      {"lock",
       "Write down the exact versions and hashes of all that a recipe installs",
       Argument::recipe,
       flags({"--out --lock-file --upgrade --image", k_recipe, k_place, k_network}),
       {{"lock recipe.yaml", "Writes recipe.lock, for `apply --locked`"}}},
      {"bundle",
       "Write one file that provisions a machine with no network",
       Argument::recipe,
       flags({"--out --locked --lock-file --image", k_recipe, k_place, k_network}),
       {{"bundle recipe.yaml --out stack.tar", "For `apply stack.tar --offline`"}}},
      {"sbom",
       "Print what is installed, as CycloneDX JSON",
       Argument::recipe,
       flags({"--out --locked --lock-file", k_recipe, k_place}),
       {{"sbom recipe.yaml --out sbom.json", "After the recipe is applied"}}},
      {"cache",
       "List the downloads and indexes that are kept",
       Argument::none,
       "--prune --older-than --dry-run --yes --cache-dir",
       {{"cache --prune --older-than 30", "Delete those of over a month ago"}}},
      {"show",
       "Print a recipe with its stack resolved",
       Argument::recipe,
       flags({"--fresh --facts --root --user --upgrade", k_recipe}),
       {{"show recipe.yaml", "The resources that its stack comes to"}}},
      {"facts",
       "Describe this machine",
       Argument::none,
       "--root",
       {{"facts --json", "For `plan --facts` and `init --facts` elsewhere"}}},
      {"schema",
       "Print the JSON Schema of recipes",
       Argument::none,
       "",
       {{"schema", "For an editor's completion and checks"}}},
      {"completion",
       "Print a script that completes commands and flags in a shell",
       Argument::shell,
       "",
       {{"completion bash", "In ~/.bashrc: eval \"$(provision completion bash)\""},
        {"completion zsh", "In ~/.zshrc, after compinit: eval \"$(provision completion zsh)\""},
        {"completion fish", "In config.fish: provision completion fish | source"},
        {"completion powershell",
         "In $PROFILE: provision completion powershell | Out-String | Invoke-Expression"}}},
      {"help",
       "Show a command's flags and examples",
       Argument::command,
       "--format",
       {{"help apply", "The same as `apply --help`"}, {"help --format man", "The man page"}}},
  };
}

}  // namespace

const std::vector<CommandUsage>& commands() {
  static const std::vector<CommandUsage> k_commands = [] {
    std::vector<CommandUsage> all = starting_commands();
    append(all, further_commands());
    return all;
  }();
  return k_commands;
}

const CommandUsage* find_command(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &CommandUsage::name);
  return found == commands().end() ? nullptr : &*found;
}

Strings command_names() {
  Strings names;
  std::ranges::transform(commands(), std::back_inserter(names), &CommandUsage::name);
  return names;
}

std::string suggest_command(const std::string& word) {
  // Other tools' words for the same.
  static const std::map<std::string, std::string> k_meant{
      {"install", "apply"},    {"run", "apply"},        {"up", "apply"},
      {"uninstall", "remove"}, {"rollback", "undo"},    {"diff", "plan"},
      {"dry-run", "plan"},     {"status", "check"},     {"test", "verify"},
      {"new", "init"},         {"create", "init"},      {"export", "init --capture"},
      {"info", "facts"},       {"version", "--version"}};
  if (word.ends_with(".yaml") || word.ends_with(".yml")) {
    return "a command comes first, as in `provision plan " + word + "`";
  }
  return k_meant.contains(word) ? "did you mean '" + k_meant.at(word) + "'?"
                                : suggest(word, command_names());
}

const char* argument_form(Argument argument) {
  switch (argument) {
    case Argument::recipe_or_none:
      return "[RECIPE]";
    case Argument::recipe:
      return "RECIPE";
    case Argument::run:
      return "[RUN]";
    case Argument::file:
      return "FILE";
    case Argument::shell:
      return "SHELL";
    case Argument::command:
      return "[COMMAND]";
    default:
      return "";
  }
}

const Strings& common_flags() {
  static const Strings k_flags{"--json", "--quiet", "--verbose", "--help", "--version"};
  return k_flags;
}

const Strings& completed_shells() {
  static const Strings k_shells{"bash", "zsh", "fish", "powershell"};
  return k_shells;
}

}  // namespace provision::cli
