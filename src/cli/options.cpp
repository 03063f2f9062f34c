#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <set>

#include "app/input.hpp"
#include "app/target.hpp"
#include "catalog/catalog.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "util/encoding.hpp"
#include "util/limits.hpp"

namespace provision::cli {

namespace {

// `--pytorch` alone means the latest.
Strings with_versions(const Strings& arguments) {
  Strings whole;
  for (size_t i = 0; i < arguments.size(); ++i) {
    whole.push_back(arguments[i]);
    const std::string next = i + 1 < arguments.size() ? arguments[i + 1] : "-";
    const auto flag = std::ranges::find(all_flags(), arguments[i], &Flag::name);
    if (flag != all_flags().end() && flag->form == "VERSION" &&
        (next.starts_with('-') || find_command(next) != nullptr)) {
      whole.emplace_back("latest");
    }
  }
  return whole;
}

Error empty_value(const std::string& flag) {
  return Error(flag + " is given an empty value", "give it one, or leave the flag out");
}

// CLI11 would take the next flag for a value that an unset shell variable has left out, so that
// `--cache-dir=$UNSET --dry-run` is no dry run. It also reads `--yes=` as `--yes`.
void require_values(const Strings& arguments) {
  const auto is_flag = [](const std::string& word) {
    return word.size() > 1 && word[0] == '-' && !parse_number(word.substr(1, 1));
  };
  for (size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const std::string& word = arguments[i];
    const auto flag = std::ranges::find(all_flags(), word.substr(0, word.find('=')), &Flag::name);
    if (flag == all_flags().end()) {
      continue;
    }
    if (flag->form.empty() && word != flag->name) {
      throw Error(flag->name + " takes no value", "write it alone, or leave it out");
    }
    if (word == flag->name + "=") {
      throw empty_value(flag->name);
    }
    if (!flag->form.empty() && word == flag->name &&
        (i + 1 == arguments.size() || is_flag(arguments[i + 1]))) {
      throw Error(
          fmt::format("{} lacks its {}", flag->name, flag->form),
          fmt::format("give it one; write {}=VALUE for one that starts with '-'", flag->name));
    }
  }
}

Error idle_flag(const std::string& flag, const Subcommand& command) {
  Strings owners;
  for (const auto& other : commands()) {
    if (std::ranges::count(other.flags, flag, &Flag::name) > 0) {
      owners.push_back(fmt::format("`{}`", other.name));
    }
  }
  return Error(fmt::format("{} has no effect on `{}`", flag, command.name),
               fmt::format("leave it out; it belongs to {}", join(owners, ", ")));
}

void read_flag(const Flag& flag, const std::string& text, Options& options) {
  // An unset shell variable must not turn --root "$TREE" into this machine.
  if (text.empty() && !flag.form.empty()) {
    throw empty_value(flag.name);
  }
  if (!flag.choices.empty() && !includes(flag.choices, text) && flag.name != "--upgrade") {
    throw Error(fmt::format("{} cannot take '{}'", flag.name, text), suggest(text, flag.choices));
  }
  flag.read(options, text);
}

void require_usable_paths(const Options& options) {
  const host::Files files;
  if (options.catalog && files.follow(*options.catalog).type != FileType::directory) {
    throw Error("--catalog " + options.catalog->str() + " is not a folder",
                "give a folder of YAML files");
  }
  if (options.root && !host::is_windows() &&
      files.follow(*options.root).type != FileType::directory) {
    throw Error("--root " + options.root->str() + " is not a folder",
                "make the tree first, for example with mmdebstrap");
  }
  std::set<Path> outputs;
  for (const auto& file : {options.out_file, options.junit_file, options.metrics_file}) {
    if (file && !outputs.insert(files.resolve(absolute(*file))).second) {
      throw Error("two flags would write " + *file, "give each a file of its own");
    }
  }
}

void read_variable_files(Options& options) {
  for (const auto& [name, file] : options.variable_files) {
    if (options.choices.variables.contains(name)) {
      throw Error("--set and --set-file both give '" + name + "'", "keep one");
    }
    std::string text = decode_if_marked(file, host::read_input(file, limits::k_recipe_size.most));
    if (text.find('\0') != std::string::npos) {
      throw Error("--set-file " + file + " holds a NUL character", "save it as UTF-8");
    }
    // The last line break is dropped, since editors and `echo` add one.
    for (const char end : {'\n', '\r'}) {
      text.resize(text.size() - (text.ends_with(end) ? 1 : 0));
    }
    options.choices.variables[name] = text;
  }
}

void read_vars_files(Options& options) {
  for (const auto& file : options.vars_files) {
    recipe::FileVariables later = recipe::read_variable_file(
        file == "-" ? "<stdin>" : file, host::read_input(file, limits::k_recipe_size.most));
    later.merge(options.choices.from_files);
    options.choices.from_files = std::move(later);
  }
}

void read_facts_file(Options& options) {
  constexpr size_t k_largest_facts = size_t{1} << 20U;
  if (const auto& file = options.facts_file) {
    const std::string text = decode_text(*file, host::read_input(*file, k_largest_facts));
    options.facts = read_facts_document(*file, text);
    const Json variables = Json::parse(text).value("variables", Json::object());
    for (const auto& entry : variables.items()) {
      if (entry.value().is_string()) {
        options.fact_variables[entry.key()] = entry.value().get<std::string>();
      }
    }
  }
}

// Flags may come before the command, so CLI11 only gathers them. The command then reads its own.
class Parser {
 public:
  // Only what the arguments may name is declared, since declaring all would slow each start.
  Parser(const Strings& arguments, const std::string& version) {
    m_options.version = version;
    m_app.set_version_flag("--version", "provision " + version);
    m_app.set_help_flag("-h,--help");
    m_app.fallthrough()->allow_extras();
    for (const auto& command : commands()) {
      if (!includes(arguments, command.name)) {
        continue;
      }
      CLI::App* sub = m_app.add_subcommand(command.name);
      if (command.argument == Argument::run) {
        sub->add_option_function<std::string>(
            "RUN", [this](const std::string& text) { m_options.run = number_for("RUN", text); });
      } else if (command.argument != Argument::none && command.argument != Argument::program) {
        const bool is_recipe =
            command.argument == Argument::recipe || command.argument == Argument::recipe_or_none;
        sub->add_option("ARGUMENT", is_recipe ? m_options.recipe : m_options.subject);
      }
    }
    m_app.require_subcommand(0, 1);
    for (const auto& flag : all_flags()) {
      if (flag.letter.empty() && std::ranges::none_of(arguments, [&](const std::string& word) {
            return word.starts_with(flag.name);
          })) {
        continue;
      }
      const std::string names = flag.letter.empty() ? flag.name : flag.letter + "," + flag.name;
      if (!flag.form.empty()) {
        m_app
            .add_option_function<Strings>(
                names, [this, &flag](const Strings& texts) { m_given[flag.name] = texts; })
            ->type_name(flag.form)
            ->allow_extra_args(false);
      } else if (flag.read) {
        m_app.add_flag_callback(names, [this, &flag] { m_given[flag.name] = {""}; });
      }
    }
  }

  Options parse(Strings arguments) {
    m_options.arguments = arguments;
    arguments = with_versions(arguments);
    require_values(arguments);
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
    const std::string name = m_app.get_subcommands().front()->get_name();
    read_for(*find_command(name == "apply" && m_given.contains("--dry-run") ? "plan" : name));
    return m_options;
  }

 private:
  void read_for(const Subcommand& command) {
    m_options.command = command.name;
    m_options.purpose = command.purpose;
    const Flags flags =
        joined({command.flags, command.unlisted_flags, common_flags(), site_flags()});
    for (const auto& [name, texts] : m_given) {
      const auto flag = std::ranges::find(flags, name, &Flag::name);
      if (flag == flags.end()) {
        throw idle_flag(name, command);
      }
      for (const auto& text : texts) {
        read_flag(*flag, text, m_options);
      }
    }
    find_recipe(command);
    refuse_contradictions(m_options);
    if (command.check != nullptr) {
      command.check(m_options);
    }
    require_usable_paths(m_options);
    read_variable_files(m_options);
    read_vars_files(m_options);
    read_facts_file(m_options);
  }

  // Only a command that cannot do without one looks in this folder. `remove` never guesses.
  void find_recipe(const Subcommand& command) {
    if ((command.argument != Argument::recipe && command.argument != Argument::program) ||
        !m_options.recipe.empty()) {
      return;
    }
    m_options.recipe = command.purpose == Purpose::remove ? "" : usual_recipe();
    if (m_options.recipe.empty()) {
      throw Error(fmt::format("`{}` needs a recipe{}", command.name,
                              command.purpose == Purpose::remove
                                  ? ""
                                  : ", and this folder has no recipe.yaml and no project"),
                  "give a file, a project's folder, - for standard input, or a name from "
                  "`provision list`; `provision init` writes one");
    }
  }

  void reject_leftovers() const {
    Strings left = m_app.remaining(true);
    std::erase(left, "--");  // CLI11 has handled "--", but still lists it.
    Strings names;
    if (!left.empty() && left.front().starts_with('-')) {
      std::ranges::transform(all_flags(), std::back_inserter(names), &Flag::name);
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

  CLI::App m_app{"", "provision"};
  Options m_options;
  std::map<std::string, Strings> m_given;  // It maps a flag's name to its values.
};

}  // namespace

Strings take_program(Strings& arguments) {
  bool is_run = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word.starts_with('-') && word != "--") {
      const auto flag = std::ranges::find(all_flags(), word, &Flag::name);
      i += flag != all_flags().end() && !flag->form.empty() ? 1 : 0;
    } else if (is_run) {
      const auto start = arguments.begin() + static_cast<ptrdiff_t>(i);
      Strings program(start + (word == "--" ? 1 : 0), arguments.end());
      arguments.erase(start, arguments.end());
      return program;
    } else if (word == "run") {
      is_run = true;
    } else {
      break;
    }
  }
  return {};
}

Options parse_options(const Strings& arguments, const std::string& version) {
  return Parser(arguments, version).parse(arguments);
}

}  // namespace provision::cli
