#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <set>

#include "cli/defaults.hpp"
#include "cli/misuse.hpp"
#include "fetch/url.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "stack/stack.hpp"
#include "util/version_range.hpp"
#include "verify/depth.hpp"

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

// The component flags, less tensorrt's, of which the catalog has no table.
Strings asked_components() {
  Strings names = stack::component_names();
  std::erase(names, "tensorrt");
  return names;
}

// `--pytorch` alone means the latest.
Strings with_versions(const Strings& arguments) {
  Strings whole;
  for (size_t i = 0; i < arguments.size(); ++i) {
    whole.push_back(arguments[i]);
    const std::string next = i + 1 < arguments.size() ? arguments[i + 1] : "-";
    if (arguments[i].starts_with("--") && includes(asked_components(), arguments[i].substr(2)) &&
        (next.starts_with('-') || find_command(next) != nullptr)) {
      whole.emplace_back("latest");
    }
  }
  return whole;
}

class Parser {
 public:
  explicit Parser(const std::string& version) {
    m_options.version = version;
    m_app.set_version_flag("--version", "provision " + version, "Print the version");
    m_app.set_help_flag("-h,--help", "Show a command's flags and examples");
    m_app.fallthrough()->allow_extras();
    for (const auto& command : commands()) {
      CLI::App* sub = m_app.add_subcommand(command.name);
      if (command.argument == Argument::run) {
        sub->add_option_function<std::string>(
            "RUN", [this](const std::string& text) { m_options.run = number_for("RUN", text); });
      } else if (command.argument != Argument::none) {
        const bool is_recipe = contains(argument_form(command.argument), "RECIPE");
        sub->add_option("ARGUMENT", is_recipe ? m_options.recipe : m_options.subject);
      }
    }
    m_app.require_subcommand(0, 1);
    add_starting_flags();
    add_target_flags();
    add_network_flags();
    add_run_flags();
    add_plan_flags();
    add_image_flags();
    add_pruning_flags();
    add_verify_flags();
    add_doctor_flags();
  }

  Options parse(Strings arguments) {
    m_options.arguments = arguments;
    arguments = with_versions(arguments);
    std::ranges::reverse(arguments);
    try {
      m_app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
      const auto given = m_app.get_subcommands();
      m_options.subject = given.empty() ? "" : given.front()->get_name();
      m_options.command = "help";
      return m_options;
    } catch (const CLI::CallForVersion& version) {
      m_options.reply = std::string(version.what()) + "\n";
      return m_options;
    } catch (const CLI::ParseError& error) {
      throw Error(error.what(), "see `provision --help`");
    }
    reject_leftovers();
    m_options.command = m_app.get_subcommands().front()->get_name();
    m_options.command =
        m_options.command == "apply" && m_options.dry_run ? "plan" : m_options.command;
    require_consistency();
    read_variable_files(m_options);
    return m_options;
  }

  [[nodiscard]] std::vector<FlagUsage> flags() const {
    std::vector<FlagUsage> flags;
    for (const CLI::Option* option : m_app.get_options()) {
      const std::string name = option->get_name();
      flags.push_back({name, option->get_snames().empty() ? "" : "-" + option->get_snames().front(),
                       option->get_expected_min() == 0 ? "" : option->get_type_name(),
                       option->get_description(),
                       m_choices.contains(name) ? m_choices.at(name) : Strings{}});
    }
    return flags;
  }

 private:
  using Reader = std::function<void(const std::string&)>;

  void add_value(const std::string& flag, const char* form, const char* help, const Reader& read) {
    m_app
        .add_option_function<Strings>(
            flag,
            [flag, read](const Strings& texts) {
              for (const auto& text : texts) {
                // An unset shell variable must not turn --root "$TREE" into this machine.
                if (text.empty()) {
                  throw Error(flag + " is given an empty value",
                              "give it one, or leave the flag out");
                }
                read(text);
              }
            },
            help)
        ->type_name(form)
        ->allow_extra_args(false);
  }

  void add_path(const std::string& flag, const char* form, const char* help,
                std::optional<Path>& path) {
    add_value(flag, form, help, [&path](const std::string& text) { path = absolute(text); });
  }

  void add_seconds(const std::string& flag, const char* help, std::chrono::seconds& time) {
    add_value(flag, "SECONDS", help, [flag, &time](const std::string& text) {
      const auto seconds = parse_number(text);
      if (!seconds || *seconds > INT32_MAX) {
        throw Error(fmt::format("{} takes whole seconds, not '{}'", flag, text),
                    "write digits only");
      }
      time = std::chrono::seconds(*seconds);
    });
  }

  void add_choice(const std::string& flag, const char* form, const char* help,
                  const Strings& choices, const Reader& read) {
    m_choices[flag] = choices;
    add_value(flag, form, help, [flag, choices, read](const std::string& text) {
      if (!includes(choices, text)) {
        throw Error(fmt::format("{} cannot take '{}'", flag, text), suggest(text, choices));
      }
      read(text);
    });
  }

  void add_starting_flags() {
    for (const auto& name : asked_components()) {
      const std::string help = "A version of " + name + ": a series, a range, or latest";
      add_value("--" + name, "VERSION", help.c_str(), [this, name](const std::string& range) {
        VersionRange::parse(Scheme::dotted, range);
        m_options.ranges[name] = range;
      });
    }
    add_value("--gpu", "CARD", "A card's name or compute capability",
              [this](const auto& card) { m_options.cards.push_back(card); });
    m_app.add_flag("--jupyter", m_options.jupyter, "Give the environment a Jupyter kernel");
    add_value("--name", "NAME", "The name of the recipe, and of its environment",
              [this](const auto& name) { m_options.name = name; });
    m_app.add_flag("--capture", m_options.capture, "Describe the stack that is installed");
    add_value("--env", "NAME", "The environment to capture, or its folder",
              [this](const auto& env) { m_options.env = env; });
    m_app.add_flag("-q,--quiet", m_options.quiet,
                   "Leave out progress, advice, and news of success");
    m_app.add_flag("-v,--verbose", m_options.verbose,
                   "Show also what the solvers and checks print");
  }

  void add_target_flags() {
    add_path("--root", "DIR", "Provision an image's tree instead of this machine", m_options.root);
    add_value("--user", "NAME", "The user whose home ~ is",
              [this](const auto& name) { m_options.user = name; });
    add_value("--set", "NAME=VALUE", "Set a variable of the recipe", [this](const auto& text) {
      const auto [name, value] = split_pair("--set", text, "NAME=VALUE");
      m_options.choices.variables[name] = value;
    });
    add_value("--set-file", "NAME=FILE", "Set a variable to a file's text; - is standard input",
              [this](const auto& text) {
                const auto [name, file] = split_pair("--set-file", text, "NAME=FILE");
                m_options.variable_files[name] = file;
              });
    add_value("--with", "EXTRA", "Turn on an extra",
              [this](const auto& name) { m_options.choices.extras.push_back(name); });
    add_choice("--upgrade", "COMPONENT", "Choose it afresh, though what is installed serves",
               stack::component_names(),
               [this](const auto& name) { m_options.upgrades.push_back(name); });
    add_path("--catalog", "DIR", "A site's own catalog rows", m_options.catalog);
    add_path("--state-dir", "DIR", "Where journals, logs and backups go",
             m_options.state_directory);
    add_path("--cache-dir", "DIR", "Where downloads and indexes go", m_options.cache_directory);
  }

  void add_network_flags() {
    Network& network = m_options.network;
    add_value("--mirror", "FROM=TO", "Replace an address prefix", [&network](const auto& text) {
      const auto [from, to] = split_pair("--mirror", text, "FROM=TO");
      fetch::require_url(from);
      fetch::require_url(to);
      network.mirrors.push_back({from, to});
    });
    add_value("--proxy", "URL", "The proxy for everything",
              [&network](const auto& url) { network.http_proxy = network.https_proxy = url; });
    add_path("--ca-file", "FILE", "A site's certificate authority", network.ca_file);
    m_app.add_flag("--offline", network.offline, "Use only the cache and file: addresses");
  }

  void add_run_flags() {
    m_app.add_flag("--dry-run", m_options.dry_run, "Show what would be done, and change nothing");
    m_app.add_flag("--fresh", m_options.fresh, "Plan for a new install of the recipe's target");
    add_value("--facts", "FILE", "Plan for the machine that `facts --json` described",
              [this](const auto& file) { m_options.facts_file = file; });
    m_app.add_flag("--json", m_options.json, "Print one JSON document");
    m_app.add_flag("-y,--yes", m_options.yes, "Do not ask before applying");
    m_app.add_flag("--allow-destructive", m_options.allow_destructive,
                   "Allow steps that delete with no backup");
    m_app.add_flag("--reboot", m_options.reboot, "Reboot if that is needed, and go on afterwards");
    add_seconds("--wait-idle", "How long to wait for work on the GPUs to end (0)",
                m_options.wait_idle);
    m_app.add_flag("--allow-busy", m_options.allow_busy,
                   "Change the driver or reboot although the GPUs are in use");
    add_seconds("--lock-timeout", "How long to wait for dpkg's lock (600)", m_options.lock_timeout);
    add_value("--jobs", "N", "With 1, take the steps one by one, in the plan's order",
              [this](const auto& text) { m_options.jobs = number_for("--jobs", text); });
    m_app.add_flag("--deep", m_options.deep,
                   "Read large files too, and look for those of packages");
  }

  void add_plan_flags() {
    add_value("--out", "FILE", "Write the result to this file",
              [this](const auto& file) { m_options.out_file = file; });
    add_choice("--format", "FORMAT", "text or markdown; for a plan also html, for help man",
               {"text", "markdown", "html", "man"},
               [this](const auto& format) { m_options.format = format; });
  }

  void add_image_flags() {
    add_choice("--image", "KIND", "Build an image of a machine or a container, from inside it",
               {"machine", "container"}, [this](const auto& kind) { m_options.image = kind; });
    m_app.add_flag("--no-first-boot", m_options.no_first_boot,
                   "Give an image no unit that verifies it at its first boot");
    m_app.add_flag("--locked", m_options.locked, "Install just what the lock says, with no solver");
    add_value("--lock-file", "FILE", "The lock, if it is not beside the recipe",
              [this](const auto& file) { m_options.lock_file = file; });
  }

  void add_pruning_flags() {
    m_app.add_flag("--prune", m_options.prune,
                   "Remove what the recipe no longer names; or old runs, or the cache");
    add_value("--replace", "RECIPE", "Remove what that recipe made and this one does not want",
              [this](const auto& recipe) { m_options.replaced.push_back(recipe); });
    add_value("--keep", "RUNS", "How many runs `history --prune` keeps (10)",
              [this](const auto& text) { m_options.keep = number_for("--keep", text); });
    add_value(
        "--older-than", "DAYS", "Prune only runs or cached files of that age",
        [this](const auto& text) { m_options.older_than = number_for("--older-than", text); });
  }

  void add_verify_flags() {
    add_choice("--verify", "DEPTH", "How far to verify: quick, standard or full",
               {verify::k_depth_names.begin(), verify::k_depth_names.end()},
               [this](const auto& depth) { m_options.verify_depth = depth; });
    m_app.add_flag("--skip-verify", m_options.skip_verify, "Do not verify after applying");
    add_seconds("--verify-timeout", "The time limit of each GPU probe (60)",
                m_options.verify_timeout);
    add_value("--junit", "FILE", "Write the checks as JUnit XML; - is standard output",
              [this](const auto& file) { m_options.junit_file = file; });
    add_value("--prometheus", "FILE", "Write the result of check or verify for node_exporter",
              [this](const auto& file) { m_options.metrics_file = file; });
  }

  void add_doctor_flags() {
    add_value("--log", "FILE", "Make doctor read this log; - is standard input",
              [this](const auto& file) { m_options.log_file = file; });
    m_app.add_flag("--fix", m_options.fix, "Make doctor plan and apply what a recipe can fix");
    m_app.add_flag("--report", m_options.report, "Make doctor print what a bug report needs");
  }

  void reject_leftovers() const {
    Strings left = m_app.remaining(true);
    std::erase(left, "--");  // CLI11 has obeyed it, and still lists it.
    Strings names;
    if (!left.empty() && left.front().starts_with('-')) {
      for (const CLI::Option* option : m_app.get_options()) {
        names.push_back(option->get_name());
      }
      const std::string flag = split(left.front(), '=').front();
      throw Error("unknown flag " + flag,
                  did_you_mean(flag, names).value_or("see `provision --help`"));
    }
    if (m_app.get_subcommands().empty()) {
      throw Error(
          left.empty() ? "no command is given" : fmt::format("unknown command '{}'", left.front()),
          left.empty() ? "see `provision --help`, or start with `provision init`"
                       : suggest_command(left.front()));
    }
    if (!left.empty()) {
      throw Error(
          fmt::format("'{}' is one argument too many", left.front()),
          fmt::format("put words that belong together in quotes; `provision help {}` has the flags",
                      m_app.get_subcommands().front()->get_name()));
    }
  }

  void require_consistency() const {
    const Options& options = m_options;
    if (options.catalog && host::Files().follow(*options.catalog).type != FileType::directory) {
      throw Error("--catalog " + options.catalog->str() + " is not a folder",
                  "give a folder of YAML files");
    }
    refuse_misuse(options);
    Strings given;
    for (const CLI::Option* option : m_app.get_options()) {
      if (option->count() > 0) {
        given.push_back(option->get_name());
      }
    }
    refuse_idle_flags(options, given);
    if (options.root && !host::is_windows() &&
        host::Files().follow(*options.root).type != FileType::directory) {
      throw Error("--root " + options.root->str() + " is not a folder",
                  "make the tree first, for example with mmdebstrap");
    }
    std::set<Path> outputs;
    for (const auto& file : {options.out_file, options.junit_file, options.metrics_file}) {
      if (file && !outputs.insert(host::Files().resolve(absolute(*file))).second) {
        throw Error("two flags would write " + *file, "give each a file of its own");
      }
    }
  }

  CLI::App m_app{"Sets up GPU machine-learning stacks from recipes.", "provision"};
  Options m_options;
  std::map<std::string, Strings> m_choices;  // By flag.
};

}  // namespace

Options parse_options(const Strings& arguments, const std::string& version) {
  return Parser(version).parse(arguments);
}

std::vector<FlagUsage> all_flags() {
  return Parser("").flags();
}

}  // namespace provision::cli
