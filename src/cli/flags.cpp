#include "cli/flags.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "catalog/catalog.hpp"
#include "fetch/url.hpp"
#include "stack/releases.hpp"
#include "util/version_range.hpp"

namespace provision::cli {

namespace {

std::pair<std::string, std::string> split_pair(const std::string& flag, const std::string& text,
                                               const char* form) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw Error(fmt::format("{} takes {}, not '{}'", flag, form, text), "join the two with '='");
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

template <typename Owner>
Flag list_flag(std::string name, std::string form, std::string help, Strings Owner::*field,
               Strings choices = {}) {
  return {std::move(name), std::move(form), std::move(help),
          [field](Options& options, const std::string& text) { (options.*field).push_back(text); },
          std::move(choices)};
}

Flag folder_flag(std::string name, std::string help, std::optional<Path> Target::*field) {
  return {std::move(name), "DIR", std::move(help),
          [field](Options& options, const std::string& text) { options.*field = absolute(text); }};
}

Flag seconds_flag(const std::string& name, std::string help,
                  std::chrono::seconds RunRequest::*field) {
  return {name, "SECONDS", std::move(help),
          [name, field](Options& options, const std::string& text) {
            const auto seconds = parse_number(text);
            if (!seconds || *seconds > INT32_MAX) {
              throw Error(fmt::format("{} takes whole seconds, not '{}'", name, text),
                          "write digits only");
            }
            options.*field = std::chrono::seconds(*seconds);
          }};
}

Flag with_choices(Flag flag, Strings choices) {
  flag.choices = std::move(choices);
  return flag;
}

ptrdiff_t readers_of_input(const Options& options) {
  return (options.recipe == "-" ? 1 : 0) + std::ranges::count(options.vars_files, "-") +
         std::ranges::count_if(options.variable_files,
                               [](const auto& each) { return each.second == "-"; });
}

}  // namespace

Flag switch_flag(std::string name, std::string help, bool Options::*field, std::string letter) {
  return {std::move(name),
          "",
          std::move(help),
          [field](Options& options, const std::string& /*text*/) { options.*field = true; },
          {},
          std::move(letter)};
}

uint64_t number_for(const std::string& what, const std::string& text) {
  const auto number = parse_number(text);
  if (!number || *number > INT32_MAX) {
    throw Error(fmt::format("{} is a whole number, not '{}'", what, text),
                what == "RUN"
                    ? "`provision history` lists the runs, and `provision remove` takes a recipe"
                    : "write digits only");
  }
  return *number;
}

Flags joined(std::initializer_list<Flags> groups) {
  Flags all;
  for (const auto& group : groups) {
    append(all, group);
  }
  return all;
}

Flags picked(const Flags& flags, const Strings& names) {
  Flags chosen;
  std::ranges::copy_if(flags, std::back_inserter(chosen),
                       [&](const Flag& flag) { return includes(names, flag.name); });
  return chosen;
}

// The parser handles --help and --version itself.
Flags common_flags() {
  return {switch_flag("--json", "Print one JSON document", &Options::json),
          switch_flag("--quiet", "Leave out progress, advice, and news of success", &Options::quiet,
                      "-q"),
          switch_flag("--verbose", "Show the whole plan, and what tools print", &Options::verbose,
                      "-v"),
          {.name = "--help", .help = "Show a command's flags and examples", .letter = "-h"},
          {.name = "--version", .help = "Print the version"}};
}

Flags site_flags() {
  return joined({recipe_flags(), place_flags(), network_flags(),
                 picked(planning_flags(), {"--image", "--no-first-boot"}),
                 picked(changing_flags(), {"--yes", "--dry-run", "--allow-destructive"})});
}

Flags recipe_flags() {
  return {
      {"--set", "NAME=VALUE", "Set a variable of the recipe",
       [](Options& options, const std::string& text) {
         const auto [name, value] = split_pair("--set", text, "NAME=VALUE");
         options.choices.variables[name] = value;
       }},
      {"--set-file", "NAME=FILE", "Set a variable to a file's text; - is standard input",
       [](Options& options, const std::string& text) {
         const auto [name, file] = split_pair("--set-file", text, "NAME=FILE");
         options.variable_files[name] = file;
       }},
      list_flag("--vars", "FILE", "Set variables from a YAML file; --set wins",
                &Options::vars_files),
      {"--with", "EXTRA", "Turn on an extra",
       [](Options& options, const std::string& name) { options.choices.extras.push_back(name); }},
      folder_flag("--catalog", "A site's own catalog rows", &Options::catalog),
  };
}

Flags place_flags() {
  return {
      folder_flag("--root", "Provision an image's tree instead of this machine", &Options::root),
      text_flag("--user", "NAME", "The user whose home ~ is", &Options::user),
      folder_flag("--state-dir", "Where journals, logs and backups go", &Options::state_directory),
      folder_flag("--cache-dir", "Where downloads and indexes go", &Options::cache_directory)};
}

Flags network_flags() {
  return {
      {"--mirror", "FROM=TO", "Replace an address prefix",
       [](Options& options, const std::string& text) {
         const auto [from, to] = split_pair("--mirror", text, "FROM=TO");
         fetch::require_url(from);
         fetch::require_url(to);
         options.network.mirrors.push_back({from, to});
       }},
      {"--proxy", "URL", "The proxy for everything",
       [](Options& options, const std::string& url) {
         options.network.http_proxy = options.network.https_proxy = url;
       }},
      {"--ca-file", "FILE", "A site's certificate authority",
       [](Options& options, const std::string& file) { options.network.ca_file = absolute(file); }},
      {"--offline", "", "Use only the cache and file: addresses",
       [](Options& options, const std::string& /*text*/) { options.network.offline = true; }},
  };
}

Flags planning_flags() {
  return {
      list_flag("--upgrade", "NAME", "Choose a component or a project's package afresh",
                &Options::upgrades, stack::built_in_catalog().components()),
      switch_flag("--allow-build", "Let a project's build code run while planning",
                  &Options::allow_build),
      switch_flag("--prune", "Remove what the recipe no longer names", &Options::prune),
      list_flag("--replace", "RECIPE", "Remove what that recipe made and this one does not want",
                &Options::replaced),
      switch_flag("--locked", "Install just what the lock says, with no solver", &Options::locked),
      text_flag("--lock-file", "FILE", "The lock, if it is not beside the recipe",
                &Options::lock_file),
      with_choices(
          text_flag("--image", "KIND", "Build an image of a machine or a container, from inside it",
                    &Options::image),
          {"machine", "container"}),
      switch_flag("--no-first-boot", "Give an image no unit that verifies it at its first boot",
                  &Options::no_first_boot),
      switch_flag("--deep", "Read large files too, and look for those of packages",
                  &Options::deep)};
}

Flags machine_flags() {
  return {list_flag("--gpu", "CARD", "A card that it is for, in place of this machine's",
                    &Options::cards),
          {"--driver", "VERSION", "The driver that it is for, in place of this machine's",
           [](Options& options, const std::string& version) {
             constexpr size_t k_branch_digits = 3;
             refuse_if(stack::leading_version(version) != version,
                       "--driver takes one version here",
                       "write a branch such as 580, or a release");
             refuse_if(stack::first_numbers(version, 1).size() < k_branch_digits,
                       "--driver takes the driver's version, and that looks like CUDA's",
                       "nvidia-smi shows it as Driver Version, such as 580.65.06");
             options.driver = version;
           }}};
}

Flags preview_flags() {
  return {switch_flag("--fresh", "Plan for a new install of the recipe's target", &Options::fresh),
          text_flag("--facts", "FILE", "Plan for the machine that `facts --json` described",
                    &Options::facts_file)};
}

Flags changing_flags() {
  return {
      switch_flag("--yes", "Do not ask before applying", &Options::yes, "-y"),
      switch_flag("--dry-run", "Show what would be done, and change nothing", &Options::dry_run),
      switch_flag("--allow-destructive",
                  "Allow steps that delete with no backup, or break an environment",
                  &Options::allow_destructive),
      seconds_flag("--wait-idle", "How long to wait for work on the GPUs to end (0)",
                   &Options::wait_idle),
      switch_flag("--allow-busy", "Change the driver or reboot although the GPUs are in use",
                  &Options::allow_busy),
      seconds_flag("--lock-timeout", "How long to wait for dpkg's lock (600)",
                   &Options::lock_timeout),
      {"--jobs", "N", "With 1, take the steps one by one, in the plan's order",
       [](Options& options, const std::string& text) {
         options.jobs = number_for("--jobs", text);
       }}};
}

Flags verifying_flags() {
  return {{"--verify",
           "DEPTH",
           "How far to verify: quick, standard or full",
           [](Options& options, const std::string& depth) {
             options.verify_depth = verify::depth_named(depth);
           },
           {verify::k_depth_names.begin(), verify::k_depth_names.end()}},
          seconds_flag("--verify-timeout", "The time limit of each GPU probe (60)",
                       &Options::verify_timeout),
          text_flag("--junit", "FILE", "Write the checks as JUnit XML; - is standard output",
                    &Options::junit_file)};
}

Flags version_flags() {
  Flags flags;
  for (const auto& name : stack::built_in_catalog().components()) {
    if (name == "tensorrt") {  // The catalog has no table of its releases.
      continue;
    }
    flags.push_back({"--" + name, "VERSION",
                     "A version of " + name + ": a series, a range, or latest",
                     [name](Options& options, const std::string& range) {
                       VersionRange::parse(Scheme::dotted, range);
                       options.ranges[name] = range;
                     }});
  }
  flags.push_back(
      list_flag("--gpu", "CARD", "A card's name or compute capability", &Options::cards));
  return flags;
}

Flag out_flag() {
  return text_flag("--out", "FILE", "Write the result to this file", &Options::out_file);
}

Flag format_flag(const Strings& formats) {
  return with_choices(
      text_flag("--format", "FORMAT", "One of " + join(formats, ", "), &Options::format), formats);
}

Flag metrics_flag() {
  return text_flag("--prometheus", "FILE", "Write the result for node_exporter",
                   &Options::metrics_file);
}

Flag older_than_flag() {
  return {"--older-than", "DAYS", "Prune only what is of that age",
          [](Options& options, const std::string& text) {
            options.older_than = number_for("--older-than", text);
          }};
}

void refuse_if(bool applies, const char* message, const char* hint) {
  if (applies) {
    throw Error(message, hint);
  }
}

void refuse_contradictions(const Options& options) {
  const int previews = (options.fresh ? 1 : 0) + (options.facts_file ? 1 : 0);
  const char* const one = "leave one of them out";
  refuse_if(readers_of_input(options) > 1, "standard input can give only one recipe or variable",
            "give the others as files");
  refuse_if(options.junit_file == "-" && options.json,
            "--json and `--junit -` both want standard output", "give --junit a file");
  refuse_if(options.format != "text" && options.json,
            "--json and --format both want standard output", "give one of them");
  refuse_if(options.skip_verify && options.verify_depth,
            "--skip-verify contradicts the request to verify", one);
  refuse_if(options.jobs == 0, "--jobs 0 would run nothing", "give 1 for the plain order");
  refuse_if(options.verify_timeout.count() == 0, "--verify-timeout 0 leaves a probe no time",
            "give it a second or more");
  refuse_if(previews + (options.root ? 1 : 0) > 1,
            "--fresh, --facts and --root each name another machine", "give one of them");
  refuse_if(options.quiet && options.verbose, "--quiet contradicts --verbose", one);
  refuse_if(previews > 0 && (options.prune || !options.replaced.empty()),
            "a preview has no past to prune or replace", "plan on the machine itself");
  refuse_if(!options.upgrades.empty() && options.locked, "--upgrade contradicts a lock",
            "run `provision lock` again, which chooses all afresh");
  refuse_if(options.dry_run && (options.metrics_file || options.junit_file),
            "--dry-run contradicts --prometheus and --junit", one);
  refuse_if(!options.image.empty() && previews > 0, "--image does not go with a preview", one);
  refuse_if(options.no_first_boot && options.image.empty() && !options.root,
            "--no-first-boot goes with --root or --image", "leave it out here");
}

}  // namespace provision::cli
