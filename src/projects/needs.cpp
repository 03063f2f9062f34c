#include "projects/needs.hpp"

#include <fmt/core.h>

#include "host/system.hpp"
#include "import/completion.hpp"
#include "import/manifest.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/source_folder.hpp"
#include "stack/releases.hpp"
#include "util/secrets.hpp"

namespace provision::projects {

namespace {

// pip takes ${NAME} from the environment, which is how such files are given their secrets.
std::string with_variables(const std::string& text) {
  return draft::replace_variables(text, [](std::string_view found) {
    const std::string name(found);
    const auto value = host::environment_variable(name);
    if (!value) {
      throw Error(fmt::format("the project needs the variable {}, which is not set", name),
                  "export it; sudo needs --preserve-env=" + name);
    }
    if (draft::may_hold_secret(name + "=" + *value)) {
      keep_secret(*value);
      keep_address_secret(*value);
    }
    return *value;
  });
}

void add_part(PipTransaction& listed, const draft::PipPart& part) {
  for (const auto& item : part.packages) {
    const PipRequirement requirement = PipRequirement::parse_any(with_variables(item.text));
    requirement.is_direct() ? listed.direct.push_back(requirement)
                            : listed.requirements.push_back(requirement.str());
  }
  std::ranges::transform(part.extra_indexes, std::back_inserter(listed.extra_indexes),
                         with_variables);
  std::ranges::transform(part.find_links, std::back_inserter(listed.find_links), with_variables);
  append(listed.constraints, part.constraints);
  append(listed.options, part.options);
  std::erase(listed.options, "--prefer-binary");  // uv does so anyway for each release.
  listed.hashes.insert(part.hashes.begin(), part.hashes.end());
}

void take_draft(Needs& needs, draft::Draft draft, const stack::Catalog& catalog) {
  const draft::Environment& environment = draft.environments.front();
  if (!environment.conda.empty()) {
    throw Error(needs.project.title() + " lists packages for conda",
                "`provision import` makes a recipe of it");
  }
  draft::add_index_of_build(draft, catalog);
  for (const auto& part : environment.tied_pip) {
    add_part(needs.listed, part);
    needs.listed.extra_indexes.push_back(with_variables(part.index));
  }
  add_part(needs.listed, environment.pip);
  needs.listed.index = with_variables(environment.pip.index);
  if (!draft.requires_python.empty()) {
    needs.python_ranges.push_back(draft.requires_python);
  }
}

Strings keys_of(const Value& table) {
  Strings keys;
  for (const auto& item : table.items) {
    keys.push_back(normalize_python_name(item.key));
  }
  return keys;
}

// uv also takes its `dev-dependencies` for the group dev.
void read_groups(Needs& needs, const Value& file, const Strings& wanted) {
  const Value& uv = file["tool"]["uv"];
  const Strings extras = keys_of(file["project"]["optional-dependencies"]);
  const Strings groups = keys_of(file["dependency-groups"]);
  const bool has_unread_extras =
      includes(file["project"]["dynamic"].texts(), "optional-dependencies");
  for (const auto& name :
       uv.has("default-groups") ? uv["default-groups"].texts() : Strings{"dev"}) {
    if (includes(groups, normalize_python_name(name))) {
      needs.groups.push_back(normalize_python_name(name));
    }
  }
  needs.groups = uv["default-groups"].text == "all" ? groups : needs.groups;
  if (needs.project.format == Format::pyproject &&
      (!uv.has("default-groups") || includes(wanted, "dev"))) {
    append(needs.added, uv["dev-dependencies"].texts());
  }
  for (const auto& name : wanted) {
    if (includes(groups, name) && !includes(extras, name)) {
      add_once(needs.groups, name);
    } else if (includes(extras, name) || has_unread_extras) {
      needs.extras.push_back(name);
    } else {
      Strings names = extras;
      append(names, groups);
      throw Error(fmt::format("the project has no extra or group '{}'", name),
                  names.empty() ? "leave out --with" : suggest(name, names));
    }
  }
}

void read_own_indexes(Needs& needs, const Value& settings) {
  for (const auto& index : settings["index"].items) {
    needs.own_indexes[index["default"].flag() == true ? "" : index["name"].text_or("unnamed")] =
        index["url"].text;
  }
  if (settings.has("index-url")) {
    needs.own_indexes[""] = settings["index-url"].text;
  }
}

Value toml_of(const Path& file, ProjectReader& reader) {
  const auto text = reader.text_of(file);
  if (!text) {
    return {};
  }
  const draft::Source source{std::make_shared<const SourceFile>(SourceFile{file.name(), *text}),
                             file.parent()};
  draft::refuse_merge_conflict(source);
  return draft::parse_toml(source);
}

// A member of a workspace shares the lock and the environment of its root.
void refuse_workspace_member(const Path& folder, ProjectReader& reader) {
  for (Path above = folder.parent(); !above.is_root(); above = above.parent()) {
    Value file;
    best_effort([&] { file = toml_of(above / "pyproject.toml", reader); });
    const Value& workspace = file["tool"]["uv"]["workspace"];
    const auto names_it = [&](const std::string& glob) {
      return matches_glob((above / glob).str(), folder.str());
    };
    if (std::ranges::any_of(workspace["members"].texts(), names_it) &&
        std::ranges::none_of(workspace["exclude"].texts(), names_it)) {
      throw Error(folder.str() + " is a member of a uv workspace",
                  "apply the workspace, in " + above.str());
    }
    if (file.is_set()) {
      return;
    }
  }
}

void read_pyproject_needs(Needs& needs, ProjectReader& reader, const Strings& wanted) {
  const Path& folder = needs.project.folder;
  const Value file = toml_of(folder / "pyproject.toml", reader);
  if (!file.is_set()) {
    throw Error(needs.project.title() + " has no pyproject.toml beside it, or an empty one",
                "`provision import` makes a recipe of a lock alone");
  }
  refuse_workspace_member(folder, reader);
  for (const auto& glob : file["tool"]["uv"]["workspace"]["members"].texts()) {
    if (const size_t sign = glob.find_first_of("*?["); sign != std::string::npos) {
      reader.watch((folder / (glob.substr(0, sign) + "member")).parent());
    }
  }
  read_groups(needs, file, wanted);
  read_own_indexes(needs, file["tool"]["uv"]);
  read_own_indexes(needs, toml_of(folder / "uv.toml", reader));
  needs.is_package = file.has("project") &&
                     file["tool"]["uv"]["package"].flag().value_or(file.has("build-system"));
  const Strings dynamic = file["project"]["dynamic"].texts();
  if (needs.is_package && includes(dynamic, "version") && !includes(dynamic, "dependencies") &&
      !includes(dynamic, "optional-dependencies")) {
    needs.unbuilt_name = normalize_python_name(file["project"]["name"].text);
  }
  if (const Value* range = file["project"].find("requires-python")) {
    needs.python_ranges.push_back(range->text);
  }
}

// uv makes the environment anew unless it has the Python that this file names.
void read_python_pin(Needs& needs, ProjectReader& reader) {
  for (const auto& line :
       split_lines(reader.text_of(needs.project.folder / ".python-version").value_or(""))) {
    const std::string_view text = trim(line);
    if (text.starts_with("pypy") || text.starts_with("graalpy") ||
        (contains(text, "3.") &&
         includes(Strings{"t", "d"},
                  std::string(text.substr(text.find_last_of("0123456789") + 1)))) ||
        contains(text, "+freethreaded") || contains(text, "+debug")) {
      throw Error(
          fmt::format(
              ".python-version asks for {}, and provision installs only the ordinary CPython",
              text),
          "install the project with uv, and then run `provision inspect .venv`");
    }
    if (text.find_first_of("<>=!~") == 0) {
      needs.python_ranges.emplace_back(text);
      return;
    }
    const std::string version = stack::leading_version(
        text.substr(text.starts_with("cpython") ? text.find_first_of("@-") + 1 : 0));
    if (contains(version, ".")) {
      needs.python_ranges.push_back("==" + version + ".*");
      return;
    }
  }
}

}  // namespace

Needs read_needs(const ProjectFile& project, ProjectReader& reader, const Strings& wanted,
                 const Facts& facts, const stack::Catalog& catalog) {
  Needs needs{project};
  Strings names;
  std::ranges::transform(wanted, std::back_inserter(names), normalize_python_name);
  const draft::ImportChoices choices{.arch = facts.arch, .extras = names};
  if (project.format == Format::list) {
    return needs;
  }
  read_python_pin(needs, reader);
  const auto elsewhere = host::environment_variable("UV_PROJECT_ENVIRONMENT");
  if (project.is_binding() &&
      project.folder / elsewhere.value_or(".venv") != project.folder / ".venv") {
    needs.warnings.emplace_back(
        "provision does not heed UV_PROJECT_ENVIRONMENT; name that folder as the stack's "
        "`python.prefix`");
  }
  if (project.format == Format::requirements || project.format == Format::pylock) {
    const draft::Draft draft = reader.read(project.file, choices);
    if (project.format == Format::requirements && !draft.lost.empty()) {
      std::vector<Problem> lost = draft.lost;
      std::ranges::for_each(lost, [](Problem& problem) {
        problem.hint = "take that out of the file, or name a file without it";
      });
      throw Error(lost);
    }
    append(needs.warnings, project.format == Format::requirements ? draft.notes : Strings{});
    needs.extras = names;
    take_draft(needs, draft, catalog);
    needs.implied_python = draft::python_implied_by(reader.text_of(project.file).value_or(""),
                                                    draft.environments.front());
    return needs;
  }
  for (const auto& file : read_source_folder(project.folder, reader.files()).build_files) {
    reader.watch(file);
  }
  if (project.format == Format::setup) {
    if (trim(reader.text_of(project.file).value_or("")).empty()) {
      throw Error(project.title() + " is empty", "check that it is the right file");
    }
    needs.is_package = true;
    needs.extras = names;
  } else {
    read_pyproject_needs(needs, reader, names);
  }
  // uv has the last word on these files, so what cannot be read here only makes a preview poorer.
  reader.text_of(project.file);
  best_effort([&] { take_draft(needs, reader.read(project.file, choices), catalog); });
  return needs;
}

}  // namespace provision::projects
