// `init` and `import`.
#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/defaults.hpp"
#include "cli/document_json.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_text.hpp"
#include "cli/project.hpp"
#include "cli/questions.hpp"
#include "host/system.hpp"
#include "import/capture.hpp"
#include "import/import.hpp"
#include "import/starter.hpp"
#include "import/trial.hpp"
#include "packages/pip/markers.hpp"
#include "stack/place.hpp"
#include "stack/series.hpp"
#include "util/encoding.hpp"
#include "util/limits.hpp"
#include "util/quote.hpp"

namespace provision::cli {
namespace {

void require_new_file(const Options& options) {
  if (options.out_file) {
    require_replaceable(*options.out_file, "", [](std::string_view) { return false; });
  }
}

// Two projects with one name would share their environment and their records.
std::string name_for(const Options& options) {
  if (!options.name.empty()) {
    return options.name;
  }
  // An output such as /dev/stdout lies in no project.
  const bool is_file = options.out_file && !options.out_file->starts_with("/dev/");
  return draft::name_after(is_file ? absolute(*options.out_file).parent() : host::working_folder());
}

bool is_private_input(const std::string& name) {
  FileState state;
  Problems().attempt({},
                     [&] { state = name == "-" ? state : host::Files().follow(absolute(name)); });
  return !host::is_windows() && state.type == FileType::regular && !state.mode.is_public();
}

// `again` are the arguments that write the same recipe.
Exit hand_over(const draft::Draft& draft, Strings again, const Options& options, Console& console,
               bool has_warned = false, Mode mode = k_file_mode) {
  const std::string text = draft::text_of(draft);
  if (options.out_file) {
    write_output(*options.out_file, text, mode);
  }
  if (options.json) {
    console.document(finish({{"name", draft.name}, {"text", text}, {"warnings", draft.notes}}));
  } else if (!options.out_file) {
    console.document(text);
  }
  const bool is_on_screen = !options.out_file && host::is_terminal(host::Stream::out);
  if (!is_on_screen && !has_warned) {
    console.status(warnings_text(draft.notes));
  }
  if (is_on_screen) {
    again.insert(again.begin(), "provision");
    const std::string file = free_recipe_name();
    append(again, {"--out", file});
    console.aside({{}});
    advise(fmt::format("`{}` saves this, and `provision plan {}` shows what it would do.",
                       command_line(again), file),
           options, console);
  } else {
    advise(fmt::format("read {}, then `{}` shows what it would do.",
                       options.out_file.value_or("the recipe"),
                       command_line({"provision", "plan", options.out_file.value_or("RECIPE")})),
           options, console);
  }
  return Exit::done;
}

Strings drift_of(const draft::Draft& draft, Options options, Console& console) {
  options.command = "check";
  Strings findings;
  try {
    Workspace workspace(Input{options, draft::recipe_of(draft)}, console);
    for (const auto& step : workspace.plan(Depth::look).steps) {
      if (step.changes()) {
        findings.push_back(step.title + ": " + join(step.findings, "; "));
      }
    }
  } catch (const Error& error) {
    findings.emplace_back(error.what());
  }
  return findings;
}

// One that the frameworks have left behind is no guide to what the user wants.
std::string own_python(const Machine& machine) {
  std::string version;
  Problems().attempt({}, [&] {
    const std::string found =
        version_of_python(machine.files(machine.self), Path(stack::k_system_python));
    version = !found.empty() && stack::is_in_range(found, ">= 3.9") ? found : "";
  });
  return version;
}

}  // namespace

Exit run_init(const Options& options, Console& console) {
  require_new_file(options);
  const stack::Catalog catalog(options.catalog);
  const Machine machine = machine_for(options, {});
  if (options.capture) {
    const auto check = [&](const draft::Draft& draft) { return drift_of(draft, options, console); };
    return hand_over(draft::capture(options.env, name_for(options),
                                    {machine, [&] { return catalog.micromamba(machine.facts); }},
                                    options.network, catalog, check),
                     options.arguments, options, console);
  }
  Options chosen = options;
  Strings again = options.arguments;
  const bool asks = options.ranges.empty() && !options.yes && !options.json &&
                    host::is_terminal(host::Stream::err);
  if (asks) {
    chosen = ask_for_stack(options, machine.facts, catalog, console);
    append(again, {"--" + chosen.ranges.begin()->first, chosen.ranges.begin()->second});
    append(again, chosen.jupyter && !options.jupyter ? Strings{"--jupyter"} : Strings{});
  }
  return hand_over(draft::starter({chosen.ranges, chosen.cards}, name_for(chosen), chosen.jupyter,
                                  machine.facts, catalog),
                   again, chosen, console, asks);
}

Exit run_import(const Options& options, Console& console) {
  require_new_file(options);
  const auto read = [](const std::string& name) {
    return host::read_input(name, limits::k_recipe_size.most);
  };
  const bool is_piped = options.subject == "-";
  const std::string name = is_piped ? "<stdin>" : options.subject;
  const draft::Source source{
      std::make_shared<const SourceFile>(
          SourceFile{name, decode_text(name, read(options.subject))}),
      is_piped ? host::working_folder() : absolute(options.subject).parent()};
  const auto python = options.ranges.find("python");
  const draft::ImportChoices choices{
      .name = options.name,
      .fallback_name = draft::name_after(source.folder),
      .python = python == options.ranges.end() || python->second == "latest"
                    ? ""
                    : replace_all(python->second, " ", ""),
      .own_python = host::is_windows() ? "" : own_python(Machine::open(std::nullopt, std::nullopt)),
      .is_for_windows = host::is_windows()};
  return hand_over(draft::import_file(
                       source, [&](const Path& path) { return read(path.str()); }, choices,
                       stack::Catalog(options.catalog)),
                   options.arguments, options, console, false,
                   is_private_input(options.subject) ? k_private_file_mode : k_file_mode);
}

}  // namespace provision::cli
