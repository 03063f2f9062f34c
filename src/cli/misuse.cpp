#include "cli/misuse.hpp"

#include "util/error.hpp"

namespace provision::cli {
namespace {

struct Misuse {
  bool applies;
  const char* message;
  const char* hint;
};

ptrdiff_t readers_of_input(const Options& options) {
  return (options.recipe == "-" ? 1 : 0) +
         std::ranges::count_if(options.variable_files,
                               [](const auto& each) { return each.second == "-"; });
}

std::vector<Misuse> misuses_of_pruning(const Options& options) {
  const auto is = [&](const Strings& commands) { return includes(commands, options.command); };
  return {
      {options.prune && !is({"plan", "apply", "check", "history", "cache"}),
       "--prune belongs to `plan`, `apply`, `check`, `history` and `cache`", "leave it out here"},
      {!options.replaced.empty() && !is({"plan", "apply", "check"}),
       "--replace belongs to `plan`, `apply` and `check`", "leave it out here"},
      {(options.fresh || options.facts_file) && (options.prune || !options.replaced.empty()),
       "a preview has no past to prune or replace", "plan on the machine itself"},
      {options.keep && !(options.prune && is({"history"})), "--keep belongs to `history --prune`",
       "leave it out here"},
      {options.older_than && !(options.prune && is({"history", "cache"})),
       "--older-than belongs to `history --prune` and `cache --prune`", "leave it out here"},
      {options.run && options.prune, "--prune takes no run",
       "choose them with --keep or --older-than"},
  };
}

std::vector<Misuse> misuses_of_images(const Options& options) {
  const auto is = [&](const Strings& commands) { return includes(commands, options.command); };
  return {
      {options.locked && !is({"plan", "apply", "check", "verify", "bundle", "sbom"}),
       "--locked belongs to `plan`, `apply`, `check`, `verify`, `bundle` and `sbom`",
       "leave it out here"},
      {options.lock_file && !options.locked && !is({"lock", "bundle", "sbom"}),
       "--lock-file goes with --locked", "add that, or leave it out"},
      {options.lock_file && options.out_file && is({"lock"}),
       "--lock-file and --out both name the lock", "give one of them"},
      {!options.upgrades.empty() && (options.locked || is({"bundle"})),
       "--upgrade contradicts a lock", "run `provision lock` again, which chooses all afresh"},
      {is({"bundle"}) && !options.out_file, "`bundle` needs --out FILE",
       "name the file to write, such as stack.tar"},
      {options.dry_run && is({"lock", "bundle"}), "--dry-run does not go with `lock` and `bundle`",
       "leave it out; they change nothing but the file that they write"},
      {options.dry_run && options.out_file && is({"init", "import", "sbom", "verify"}),
       "--dry-run contradicts --out", "leave one of them out"},
      {options.dry_run && (options.metrics_file || (options.junit_file && is({"verify"}))),
       "--dry-run contradicts --prometheus and --junit", "leave one of them out"},
      {!options.image.empty() && (options.fresh || options.facts_file || is({"doctor"})),
       "--image goes with neither a preview nor `doctor`", "leave it out here"},
      {options.no_first_boot && options.image.empty() && !options.root,
       "--no-first-boot goes with --root or --image", "leave it out here"},
  };
}

std::vector<Misuse> misuses_of_starting(const Options& options) {
  const auto is = [&](const Strings& commands) { return includes(commands, options.command); };
  const bool asks = !options.ranges.empty() || !options.cards.empty();
  const bool asks_only_python =
      options.cards.empty() && options.ranges.size() == 1 && options.ranges.contains("python");
  return {
      {is({"import"}) && options.subject.empty(), "`import` needs a file",
       "give an environment.yml, a conda list, a requirements.txt, or - for standard input"},
      {is({"completion"}) && options.subject.empty(), "`completion` needs a shell",
       "choose from: bash, zsh, fish, powershell"},
      {asks && !is({"init", "versions"}) && !(is({"import"}) && asks_only_python),
       "--pytorch, --gpu and their like belong to `init` and `versions`",
       "in a recipe, they are keys of `stack`"},
      {!options.name.empty() && !is({"init", "import"}), "--name belongs to `init` and `import`",
       "leave it out here"},
      {(options.capture || options.jupyter) && !is({"init"}),
       "--capture and --jupyter belong to `init`", "leave them out here"},
      {!options.env.empty() && !options.capture, "--env goes with `init --capture`",
       "--name names a new environment"},
      {options.capture && (asks || options.jupyter || options.facts_file || options.fresh),
       "--capture describes what is installed here, and takes no versions",
       "edit its recipe afterwards"},
      {options.quiet && options.verbose, "--quiet contradicts --verbose", "leave one of them out"},
      {options.format == "man" && !is({"help"}), "--format man belongs to `help`",
       "choose from: text, markdown, html"},
      {options.format == "html" && is({"versions", "help"}), "--format html belongs to `plan`",
       "leave it out here"},
      {options.format == "markdown" && (is({"help"}) || (is({"versions"}) && asks)),
       "--format markdown is for a plan, or for all the tables of `versions`", "leave it out here"},
  };
}

std::vector<Misuse> misuses_of(const Options& options) {
  const auto is = [&](const Strings& commands) { return includes(commands, options.command); };
  const int previews = (options.fresh ? 1 : 0) + (options.facts_file ? 1 : 0);
  const bool has_format = options.format != "text";
  const bool previews_reversal = options.dry_run && is({"undo", "remove"});
  return {
      {(options.log_file || options.fix || options.report) && !is({"doctor"}),
       "--log, --fix and --report belong to `doctor`", "leave them out here"},
      {options.fix && (options.log_file || options.report),
       "--fix changes this machine, and goes with neither --log nor --report",
       "run them one after the other"},
      {options.log_file == "-" && options.recipe == "-",
       "standard input cannot be both the log and the recipe", "give one as a file"},
      {readers_of_input(options) > 1, "standard input can give only one recipe or variable",
       "give the others as files"},
      {options.junit_file && !is({"verify", "apply"}),
       "--junit belongs to `verify`, and to `apply` without --dry-run", "leave it out here"},
      {has_format && !previews_reversal && !is({"plan", "versions", "help"}),
       "--format belongs to `plan`", "leave it out here"},
      {options.out_file && !is({"plan", "lock", "bundle", "sbom", "verify", "init", "import"}),
       "--out belongs to `init`, `import`, `plan`, `lock`, `bundle`, `sbom` and `verify`",
       "leave it out here"},
      {options.metrics_file && !is({"check", "verify"}),
       "--prometheus belongs to `check` and `verify`", "leave it out here"},
      {options.reboot && is({"undo", "remove"}), "--reboot belongs to `apply`",
       "reboot when this has said that it is needed"},
      {options.junit_file == "-" && options.json,
       "--json and `--junit -` both want standard output", "give --junit a file"},
      {has_format && options.json, "--json and --format both want standard output",
       "give one of them"},
      {options.skip_verify && (options.verify_depth || is({"verify"})),
       "--skip-verify contradicts the request to verify", "leave one of them out"},
      {options.jobs == 0, "--jobs 0 would run nothing", "give 1 for the plain order"},
      {options.deep && !is({"check", "plan", "apply"}),
       "--deep belongs to `check`, `plan` and `apply`", "leave it out here"},
      {options.verify_timeout.count() == 0, "--verify-timeout 0 leaves a probe no time",
       "give it a second or more"},
      {previews > 0 && !is({"plan", "show"}) && (!is({"init"}) || options.fresh),
       "--fresh and --facts make previews, which cannot be applied or checked",
       "use them with `plan`"},
      {previews > 0 && options.out_file && !is({"init"}),
       "a preview cannot be applied, so it cannot be saved",
       "plan on the machine itself, or on one just like it"},
      {previews + (options.root ? 1 : 0) > 1,
       "--fresh, --facts and --root each name another machine", "give one of them"},
  };
}

}  // namespace

void refuse_idle_flags(const Options& options, const Strings& given) {
  const auto flags_of = [](std::string_view name) {
    return split_words(find_command(name)->flags);
  };
  // These describe the site and the target, or give consent. A script may pass them to every
  // command.
  Strings allowed = split_words(
      "--root --user --image --no-first-boot --state-dir --cache-dir --catalog --mirror --proxy "
      "--ca-file --offline --set --set-file --with --yes --allow-destructive --dry-run");
  append(allowed, common_flags());
  append(allowed, flags_of(options.command));
  // Both say what that same `apply` would do.
  if (options.command == "plan" || options.command == "check") {
    append(allowed, flags_of("apply"));
  }
  if (options.fix) {
    append(allowed, split_words("--reboot --skip-verify --verify --verify-timeout"));
  }
  for (const auto& flag : given) {
    if (!includes(allowed, flag)) {
      throw Error(flag + " has no effect on `" + options.command + "`",
                  "leave it out; `provision help " + options.command + "` lists the flags");
    }
  }
}

void refuse_misuse(const Options& options) {
  if (find_command(options.command)->argument == Argument::recipe && options.recipe.empty()) {
    throw Error("`" + options.command + "` needs a recipe",
                "give a file, - for standard input, or a name from `provision list`; `provision "
                "init` writes one");
  }
  std::vector<Misuse> misuses = misuses_of(options);
  append(misuses, misuses_of_starting(options));
  append(misuses, misuses_of_pruning(options));
  append(misuses, misuses_of_images(options));
  for (const auto& misuse : misuses) {
    if (misuse.applies) {
      throw Error(misuse.message, misuse.hint);
    }
  }
}

}  // namespace provision::cli
