#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/plan_text.hpp"

namespace provision::cli {

namespace {

constexpr const char* k_summary =
    "Sets up GPU machine-learning stacks from recipes, and proves that they work.";
constexpr const char* k_recipe_forms =
    "RECIPE is a file, - for standard input, a shipped recipe's name, a saved plan or a bundle.";

using Rows = std::vector<Strings>;

Rows exit_rows() {
  return {{"0", "Done"},
          {"1", "A step failed"},
          {"2", "check found drift, or doctor a fault"},
          {"3", "Refused before the first change"},
          {"4", "A reboot is needed; run the same command after it"},
          {"5", "Verification failed"}};
}

Rows first_steps() {
  return {{"provision init --out recipe.yaml", "Write a recipe for this machine"},
          {"provision plan recipe.yaml", "Read what it would do"},
          {"provision apply recipe.yaml", "Do that, and run kernels on each GPU"}};
}

Rows flag_rows(const Flags& flags) {
  Rows rows;
  for (const auto& flag : flags) {
    const std::string letter = flag.letter.empty() ? "" : flag.letter + ", ";
    rows.push_back({std::string(trim(letter + flag.name + " " + flag.form)), flag.help});
  }
  return rows;
}

Rows example_rows(const Subcommand& command) {
  Rows rows;
  for (const auto& [words, meaning] : command.examples) {
    rows.push_back({std::string("provision ") + words, meaning});
  }
  return rows;
}

std::string synopsis_of(const Subcommand& command) {
  return std::string(trim(fmt::format("{} {}", command.name, argument_form(command.argument))));
}

void add_section(Lines& lines, const std::string& heading, const Rows& rows) {
  if (!rows.empty()) {
    append(lines, {{}, {heading, Tone::strong}});
    append(lines, table(rows, "  "));
  }
}

Lines overview() {
  Lines lines{{k_summary}, {}, {"Usage: provision COMMAND [FLAGS]"}};
  add_section(lines, "To start:", first_steps());
  Rows rows;
  for (const auto& command : commands()) {
    rows.push_back({synopsis_of(command), command.description});
  }
  add_section(lines, "Commands:", rows);
  add_section(lines, "Flags of every command:", flag_rows(common_flags()));
  add_section(lines, "Exit codes:", exit_rows());
  append(
      lines,
      {{}, {k_recipe_forms}, {"`provision help COMMAND` shows a command's flags and examples."}});
  return lines;
}

Lines page_of(const Subcommand& command) {
  Lines lines{{std::string(command.description) + "."},
              {},
              {fmt::format("Usage: provision {} [FLAGS]", synopsis_of(command))}};
  if (contains(argument_form(command.argument), "RECIPE")) {
    lines.push_back({k_recipe_forms});
  }
  add_section(lines, "Examples:", example_rows(command));
  add_section(lines, "Flags, before or after the command:",
              flag_rows(joined({command.flags, common_flags()})));
  return lines;
}

std::string roff(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "-", "\\-"), "`", "\\(ga"), "~", "\\(ti");
}

std::string roff_list(const Rows& rows) {
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(row[0]), roff(row[1]));
  }
  return text;
}

std::string man_page() {
  std::string text = fmt::format(
      ".\\\" Made by: provision help --format man\n.TH PROVISION 1\n.nh\n.ad l\n"
      ".SH NAME\nprovision \\- set up GPU machine\\-learning stacks from recipes\n"
      ".SH SYNOPSIS\n\\fBprovision\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
      ".SH DESCRIPTION\n{}\n{}\n{}.SH COMMANDS\n",
      roff(k_summary), roff(k_recipe_forms), roff_list(first_steps()));
  for (const auto& command : commands()) {
    Strings names;
    std::ranges::transform(command.flags, std::back_inserter(names), &Flag::name);
    const std::string flags = join(names, ", ");
    text += fmt::format(".SS {}\n{}.\n{}{}", roff(synopsis_of(command)), roff(command.description),
                        flags.empty() ? "" : "Flags: " + roff(flags) + ".\n",
                        roff_list(example_rows(command)));
  }
  const Rows variables{{"PROVISION_MIRROR", "FROM=TO pairs, with blanks between them"},
                       {"PROVISION_PROXY, PROVISION_CA_FILE, PROVISION_CATALOG, "
                        "PROVISION_CACHE_DIR, PROVISION_STATE_DIR",
                        "Defaults for the flags of these names"},
                       {"PROVISION_CONFIG", "A file of defaults, in place of the two below"},
                       {"NO_COLOR", "Turns colour off"}};
  const Rows files{
      {"/etc/provision/config.yaml, ~/.config/provision/config.yaml",
       "A site's and a user's defaults: mirrors, proxy, ca_file, catalog, cache_dir, state_dir"},
      {"/usr/share/doc/provision", "The manual"}};
  return text + ".SH FLAGS\n" + roff_list(flag_rows(all_flags())) + ".SH EXIT STATUS\n" +
         roff_list(exit_rows()) + ".SH ENVIRONMENT\n" + roff_list(variables) + ".SH FILES\n" +
         roff_list(files);
}

Exit run_help(const Options& options, Console& console) {
  if (options.format == "man") {
    console.document(man_page());
    return Exit::done;
  }
  const Subcommand* command = find_command(options.subject);
  if (command == nullptr && !options.subject.empty()) {
    throw Error(fmt::format("unknown command '{}'", options.subject),
                suggest_command(options.subject));
  }
  console.result(command != nullptr ? page_of(*command) : overview());
  return Exit::done;
}

}  // namespace

Subcommand help_command() {
  return {.name = "help",
          .description = "Show a command's flags and examples",
          .argument = Argument::command,
          .flags = {format_flag({"text", "man"})},
          .examples = {{"help apply", "The same as `apply --help`"},
                       {"help --format man", "The man page"}},
          .run = run_help};
}

}  // namespace provision::cli
