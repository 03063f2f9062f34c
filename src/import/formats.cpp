// This file tells the formats apart.
#include <fmt/core.h>

#include "import/import.hpp"
#include "import/manifest.hpp"
#include "packages/conda/spec.hpp"
#include "packages/pip/requirement.hpp"
#include "util/quote.hpp"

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

std::string last_part(const std::string& name) {
  return name.substr(name.find_last_of("/\\") + 1);
}

bool has_line(const std::vector<SourceLine>& lines, const Strings& globs) {
  return std::ranges::any_of(lines, [&](const SourceLine& line) {
    return std::ranges::any_of(
        globs, [&](const std::string& glob) { return matches_glob(glob, line.item.text); });
  });
}

void refuse_other_kinds(const Source& source, const std::vector<SourceLine>& lines) {
  const std::string& name = source.file->name;
  if (is_dockerfile(name, source.file->text)) {
    throw dockerfile_error(name);
  }
  const Strings endings = split_words("Pipfile Pipfile.lock poetry.lock pdm.lock conda-lock.yml");
  if (std::ranges::any_of(endings, [&](const auto& ending) { return name.ends_with(ending); })) {
    throw Error("import does not read the format of " + name,
                "have its own tool export a requirements.txt or a conda list, or use `provision "
                "init --capture`");
  }
  if (lines.empty()) {
    throw Error(name + " names no package", "check that it is the right file");
  }
  if (matches_glob("Package*Version*", lines.front().item.text) ||
      contains(source.file->text, "# packages in environment at")) {
    throw Error(name + " is a table for people to read",
                "import what `pip freeze` or `conda env export` prints");
  }
}

void read_toml(const Source& source, Reading& reading) {
  const Value file = parse_toml(source);
  const std::string name = last_part(source.file->name);
  const Value& pixi = file["tool"]["pixi"];
  if (file.has("lock-version") || matches_glob("pylock*.toml", name)) {
    read_pylock(file, source, reading);
  } else if (file["package"].type == Value::Type::list || name == "uv.lock") {
    read_uv_lock(file, source, reading);
  } else if (name == "pixi.toml" || file.has("workspace") || file["project"].has("channels") ||
             pixi.has("workspace") || pixi.has("project")) {
    read_pixi_manifest(file, source, reading);
  } else {
    read_pyproject(file, source, reading);
  }
}

std::string advice_to_apply(const std::string& place) {
  const bool has_place = !place.empty() && place != "<stdin>";
  return fmt::format("`{}` installs the project as it is",
                     command_line({"provision", "apply", has_place ? place : "."}));
}

}  // namespace

bool is_dockerfile(const std::string& name, const std::string& text) {
  const std::string lower = to_lower(last_part(name));
  for (const std::string stem : {"dockerfile", "containerfile"}) {
    if (lower == stem || lower.starts_with(stem + ".") || lower.ends_with("." + stem)) {
      return true;
    }
  }
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const Strings words = split_words(line);
    if (!words.empty() && !words[0].starts_with('#') && words[0] != "ARG") {
      // Python's `from a import b` starts in the same way.
      return to_lower(words[0]) == "from" && words.size() > 1 && !includes(words, "import") &&
             words[1].find_first_of("<>=!~") != 0;
    }
  }
  return false;
}

Error dockerfile_error(const std::string& name) {
  return Error(name + " is a Dockerfile, which provision does not read",
               "give the requirements.txt, pyproject.toml or environment.yml that it installs, or "
               "start a recipe with `provision init`");
}

void read_any_format(const Source& source, Reading& reading) {
  const std::string& name = source.file->name;
  Strings closing;
  const auto lines = lines_of(source, closing);
  refuse_other_kinds(source, lines);
  refuse_merge_conflict(source);
  reading.as_it_is = advice_to_apply(name);
  reading.pip_folder = source.folder;
  if (name.ends_with(".py") || name.ends_with(".cfg") ||
      (name == "<stdin>" && has_line(lines, {"from setuptools *", "import setuptools*"}))) {
    reading.as_it_is = advice_to_apply(name.substr(0, name.size() - last_part(name).size()));
    read_setup(source, reading);
  } else if (name.ends_with(".toml") || last_part(name) == "uv.lock" ||
             has_line(lines, {"[project]", "[workspace]", "[[package]]", "[[packages]]"})) {
    read_toml(source, reading);
  } else if (last_part(name) == "pixi.lock" ||
             (has_line(lines, {"environments:"}) && has_line(lines, {"- conda: *"}))) {
    read_pixi_lock(source, reading);
  } else if (is_environment_file(source, lines)) {
    reading.is_condas = true;
    read_environment_file(source, reading);
  } else {
    // pip is run at a project's top, and its paths start there.
    if (source.folder.name() == "requirements") {
      reading.pip_folder = source.folder.parent();
    }
    (is_conda_list(source, lines) ? read_conda_list : read_requirements)(lines, source, reading);
    append(reading.draft.closing, closing);
  }
}

}  // namespace provision::draft
