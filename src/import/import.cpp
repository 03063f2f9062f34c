#include "import/import.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "import/completion.hpp"
#include "import/source.hpp"
#include "packages/conda/spec.hpp"
#include "packages/pip/requirement.hpp"

namespace provision::draft {
namespace {

template <typename Spec>
bool parses(const SourceLine& line) {
  return succeeds([&] { Spec::parse(line.item.text); });
}

bool is_environment_file(const Source& source, const std::vector<SourceLine>& lines) {
  const std::string name = to_lower(source.file->name);
  return name.ends_with(".yml") || name.ends_with(".yaml") ||
         std::ranges::any_of(lines, [](const SourceLine& line) {
           const std::string text = replace_all(line.item.text, "\"", "");
           return matches_glob("dependencies*:*", text) || contains(text, "dependencies:");
         });
}

// One `name=1.2` among pip's lines is a typo, and does not make a conda list.
bool is_conda_list(const Source& source, const std::vector<SourceLine>& lines) {
  const auto only_conda_reads = [](const SourceLine& line) {
    return parses<CondaSpec>(line) && !parses<PipRequirement>(line) &&
           line.item.text.find_first_of("=:") != std::string::npos;
  };
  const auto has_pips_form = [](const SourceLine& line) {
    return contains(line.item.text, "==") || !parses<CondaSpec>(line);
  };
  return contains(source.file->text, "@EXPLICIT") ||
         contains(source.file->text, "conda create --name <env> --file") ||
         std::ranges::count_if(lines, only_conda_reads) >
             std::ranges::count_if(lines, has_pips_form);
}

void refuse_other_kinds(const Source& source) {
  const std::string& name = source.file->name;
  const Strings endings = split_words(
      ".toml .py .cfg Pipfile Pipfile.lock poetry.lock uv.lock pdm.lock pixi.lock conda-lock.yml");
  if (std::ranges::any_of(endings, [&](const auto& ending) { return name.ends_with(ending); })) {
    throw Error(name + " is not an environment.yml, a conda list or a requirements.txt",
                "have its own tool export one of those, or use `provision init --capture`");
  }
}

// pip-compile and uv say in their heading which Python they solved for.
std::string compiled_for(const std::string& text) {
  const std::string lower = to_lower(text);
  for (const std::string words :
       {"pip-compile with python ", "--python-version ", "--python-version="}) {
    if (const size_t at = lower.find(words); at != std::string::npos) {
      const std::string rest = lower.substr(at + words.size());
      const std::string version = rest.substr(0, rest.find_first_not_of("0123456789."));
      return matches_glob("?.?*", version) && !version.ends_with('.') ? version : "";
    }
  }
  return "";
}

std::string conda_name(const Item& item) {
  return normalize_python_name(CondaSpec::parse(item.text).name());
}

bool has_build(const Item& item) {
  return !CondaSpec::parse(item.text).build().empty();
}

bool has_conda_package(const Environment& environment, const std::string& name) {
  return std::ranges::count(environment.conda, name, conda_name) > 0;
}

std::string pip_name(const Item& item) {
  return PipRequirement::parse(item.text).name();
}

// A recipe may ask only one of conda and pip for a package. pip's pin may replace what conda
// brings.
void settle_overlaps(Reading& reading) {
  Environment& environment = reading.environment;
  std::map<std::string, std::string> of_conda;
  for (const Item& item : environment.conda) {
    of_conda.emplace(conda_name(item), item.text);
  }
  std::set<std::string> replaced;
  for (const Item& item : environment.pip.packages) {
    const PipRequirement requirement = PipRequirement::parse(item.text);
    const std::string& name = requirement.name();
    if (of_conda.contains(name) &&
        !(requirement.specifiers().empty() && requirement.extras().empty()) &&
        replaced.insert(name).second) {
      reading.note({}, fmt::format("conda's {} is left out, since pip is asked for {}",
                                   of_conda[name], item.text));
    }
  }
  std::erase_if(environment.conda,
                [&](const Item& item) { return replaced.contains(conda_name(item)); });
  std::erase_if(environment.pip.packages, [&](const Item& item) {
    const std::string name = pip_name(item);
    const bool is_served = of_conda.contains(name) && !replaced.contains(name);
    if (is_served) {
      reading.note({}, name + " is asked of both conda and pip; conda's serves");
    }
    return is_served;
  });
}

// pip takes hashes for all packages or for none.
void settle_hashes(Reading& reading) {
  PipPart& pip = reading.environment.pip;
  std::set<std::string> names;
  Strings unhashed;
  for (const auto& item : pip.packages) {
    const std::string name = pip_name(item);
    if (names.insert(name).second && !pip.hashes.contains(name)) {
      unhashed.push_back(name);
    }
  }
  std::erase_if(pip.hashes, [&](const auto& entry) { return !names.contains(entry.first); });
  if (!pip.hashes.empty() && !unhashed.empty()) {
    reading.note({}, "pip takes hashes for all packages or for none, and there are none for " +
                         join(unhashed, ", "));
  }
}

// Included files often name the same things.
void drop_all_repeats(Environment& environment) {
  PipPart& pip = environment.pip;
  for (Strings* texts : {&environment.channels, &pip.extra_indexes, &pip.find_links,
                         &pip.constraints, &pip.options}) {
    drop_repeats(*texts);
  }
  for (auto& entry : pip.hashes) {
    drop_repeats(entry.second);
  }
}

// Where the file pins pip for pip itself, conda's Python brings the one that installs it.
void add_installer(Environment& environment, bool is_pips_alone) {
  const bool pins_pip = std::ranges::count(environment.pip.packages, "pip", pip_name) > 0;
  const std::string name = pins_pip ? "python" : "pip";
  if (!(pins_pip && is_pips_alone) && !has_conda_package(environment, name)) {
    environment.conda.push_back({name});
  }
}

void replace_python(Draft& draft, const std::string& version) {
  std::erase_if(draft.environments.front().conda, [&](const Item& item) {
    if (conda_name(item) == "python" && item.text != "python") {
      draft.notes.push_back(item.text + " gives way to --python " + version);
    }
    return conda_name(item) == "python";
  });
  add_python(draft, version, "as --python says");
}

void settle_name(Reading& reading, const ImportChoices& choices) {
  Draft& draft = reading.draft;
  const std::string own = std::exchange(draft.name, "");
  draft.name = as_name(choices.name.empty() ? own : choices.name, "");
  if (draft.name.empty() || draft.name == "base" || draft.name == "root") {
    draft.name = choices.fallback_name.empty() ? "imported" : choices.fallback_name;
  }
  if (choices.name.empty() && !own.empty() && own != draft.name) {
    reading.note({}, fmt::format("the environment is named {}, in place of '{}'", draft.name, own));
  }
  reading.environment.place = draft.name;
}

}  // namespace

Draft import_file(const Source& source, const FileReader& read_file, const ImportChoices& choices,
                  const stack::Catalog& catalog) {
  refuse_other_kinds(source);
  Reading reading{read_file, choices.is_for_windows};
  Environment& environment = reading.environment;
  reading.draft.heading = {fmt::format("Imported from {}.", source.file->name)};
  Strings closing;
  const auto lines = lines_of(source, closing);
  if (lines.empty()) {
    throw Error(source.file->name + " names no package", "check that it is the right file");
  }
  if (matches_glob("Package*Version*", lines.front().item.text) ||
      contains(source.file->text, "# packages in environment at")) {
    throw Error(source.file->name + " is a table for people to read",
                "import what `pip freeze` or `conda env export` prints");
  }
  if (is_environment_file(source, lines)) {
    read_environment_file(source, reading);
  } else {
    (is_conda_list(source, lines) ? read_conda_list : read_requirements)(lines, source, reading);
    append(reading.draft.closing, closing);
  }
  reading.problems.throw_if_any();

  const bool is_pips_alone = environment.conda.empty();
  if (!is_pips_alone && environment.channels.empty()) {
    reading.note(
        {},
        std::string("the file is read as conda's; it names no channel, so conda-forge is taken") +
            (std::ranges::any_of(environment.conda, has_build)
                 ? ". If it was exported from Anaconda, add `channels: [defaults]`, since builds "
                   "differ"
                 : ""));
  }
  const bool needs_pip = is_pips_alone || !environment.pip.packages.empty();
  settle_name(reading, choices);
  drop_all_repeats(environment);
  settle_overlaps(reading);
  settle_hashes(reading);
  if (needs_pip) {
    add_installer(environment, is_pips_alone);
  }
  Draft draft = reading.draft;
  draft.environments = {environment};
  const Facts facts = facts_for(draft, choices.is_for_windows, catalog);
  if (!choices.python.empty()) {
    replace_python(draft, choices.python);
  } else if (is_pips_alone && !compiled_for(source.file->text).empty()) {
    add_python(draft, compiled_for(source.file->text), "the one that the file was compiled for");
  } else if (is_pips_alone) {
    choose_python(draft, choices.own_python, facts, catalog);
  }
  add_gpu_part(draft, facts, catalog);
  take_out_credentials(draft);
  recipe_of(draft);
  return draft;
}

}  // namespace provision::draft
