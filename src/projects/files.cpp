#include "projects/files.hpp"

#include <fmt/core.h>

#include "host/probe.hpp"
#include "util/encoding.hpp"
#include "util/limits.hpp"

namespace provision::projects {

namespace {

constexpr size_t k_largest_lock = size_t{64} << 20U;

// A file that cannot be decoded is left to its reader, which names the cause.
std::string start_of(const Path& file, const host::FileView& files) {
  const std::string bytes = host::Probe(files).start(file.str(), limits::k_recipe_size.most);
  std::string text = bytes;
  best_effort([&] { text = decode_text(file.str(), bytes); });
  return text;
}

bool has_line_start(const std::string& text, const Strings& starts) {
  return std::ranges::any_of(starts, [&](const std::string& start) {
    return text.starts_with(start) || contains(text, "\n" + start);
  });
}

bool is_regular(const Path& file, const host::FileView& files) {
  return host::Probe(files).has(file.str()) && files.follow(file).type == FileType::regular;
}

bool is_pixis(const Path& pyproject, const host::FileView& files) {
  return has_line_start(start_of(pyproject, files), {"[tool.pixi.workspace", "[tool.pixi.project"});
}

// Projects keep their files for several set-ups in folders of these names.
Path top_of(const Path& file) {
  const Strings inner{"requirements", "envs", "environments", "docker"};
  for (const Path& folder : {file.parent(), file.parent().parent()}) {
    if (folder.name() == "requirements" ||
        (folder == file.parent() && includes(inner, folder.name()))) {
      return folder.parent();
    }
  }
  return file.parent();
}

std::optional<ProjectFile> project_of_pyproject(const Path& file, const host::FileView& files) {
  const Path folder = file.parent();
  if (is_regular(folder / "uv.lock", files)) {
    return {{Format::uv_lock, folder / "uv.lock", folder}};
  }
  if (is_pixis(file, files)) {
    return {{Format::pixi, file, folder}};
  }
  const std::string text = replace_all(start_of(file, files), " ", "");
  if (has_line_start(text, {"[project]", "[project.", "project.", "[tool.uv.workspace",
                            "[dependency-groups]"})) {
    return {{Format::pyproject, file, folder}};
  }
  return std::nullopt;
}

std::optional<ProjectFile> project_of_file(const Path& file, const host::FileView& files) {
  const std::string name = file.name();
  const Path folder = file.parent();
  if (name == "uv.lock" || matches_glob("pylock*.toml", name)) {
    return {{name == "uv.lock" ? Format::uv_lock : Format::pylock, file, folder}};
  }
  if (name == "pixi.toml" || name == "pixi.lock") {
    const bool is_inside =
        !is_regular(folder / "pixi.toml", files) && is_regular(folder / "pyproject.toml", files);
    return {{Format::pixi, folder / (is_inside ? "pyproject.toml" : "pixi.toml"), folder}};
  }
  if (name == "pyproject.toml") {
    return project_of_pyproject(file, files).value_or(ProjectFile{Format::setup, file, folder});
  }
  if (name == "setup.py" || name == "setup.cfg") {
    return {{Format::setup, file, folder}};
  }
  const std::string text = start_of(file, files);
  if (draft::is_dockerfile(name, text)) {
    throw draft::dockerfile_error(name);
  }
  if (has_line_start(text, {"version:"})) {
    return std::nullopt;
  }
  if (name.ends_with(".txt") || name.ends_with(".in")) {
    return {{Format::requirements, file, top_of(file)}};
  }
  if (has_line_start(text, {"dependencies:"}) || matches_glob("environment.y*ml", name)) {
    return contains(text, "stack:") ? std::nullopt
                                    : std::optional(ProjectFile{Format::conda, file, top_of(file)});
  }
  return std::nullopt;
}

std::optional<ProjectFile> project_of_folder(const Path& folder, const host::FileView& files) {
  for (const std::string name :
       {"uv.lock", "pylock.toml", "pixi.lock", "pixi.toml", "environment.yml", "environment.yaml",
        "pyproject.toml", "requirements.txt", "setup.py"}) {
    if (!is_regular(folder / name, files)) {
      continue;
    }
    if (auto project = (name == "pyproject.toml" ? project_of_pyproject : project_of_file)(
            folder / name, files)) {
      project->folder = folder;
      return project;
    }
  }
  return is_regular(folder / "pyproject.toml", files) &&
                 has_line_start(start_of(folder / "pyproject.toml", files), {"[build-system]"})
             ? project_of_file(folder / "pyproject.toml", files)
             : std::nullopt;
}

}  // namespace

std::string ProjectFile::title() const {
  if (format == Format::list) {
    return "the stack";
  }
  return file.str().substr(folder.str().size() + (folder.is_root() ? 0 : 1));
}

std::optional<ProjectFile> find_project(const Path& path, const host::FileView& files) {
  if (!host::Probe(files).has(path.str())) {
    return std::nullopt;
  }
  if (files.follow(path).type == FileType::directory) {
    return project_of_folder(files.resolve(path), files);
  }
  return is_regular(path, files)
             ? project_of_file(files.resolve(path.parent()) / path.name(), files)
             : std::nullopt;
}

Error no_project_in(const Path& folder) {
  return Error("there is no recipe.yaml and no project in " + folder.str(),
               "name a recipe, or a project's file such as pyproject.toml, requirements.txt or "
               "environment.yml; `provision init` writes a recipe");
}

std::string digest_of_file(const host::FileView& files, const Path& file) {
  if (!host::Probe(files).has(file.str()) || files.follow(file).type != FileType::directory) {
    return is_regular(file, files) ? files.hash(file).hex() : "";
  }
  Strings names = files.list(file);
  std::erase_if(names, [&](const std::string& name) {
    return !is_regular(file / name / "pyproject.toml", files);
  });
  return Sha256::of(join(names, "/")).hex();
}

void ProjectReader::watch(const Path& path) {
  m_watched[path] = digest_of_file(m_files, path);
}

std::string ProjectReader::bytes_of(const Path& file) {
  m_watched.try_emplace(file);
  const auto bytes = m_files.read_start(file, k_largest_lock + 1);
  if (!bytes) {
    throw Error("there is no file " + file.str(), "check its name");
  }
  if (bytes->size() > k_largest_lock) {
    throw Error(fmt::format("{} is larger than {}", file.str(), format_size(k_largest_lock)),
                "check that it is the right file");
  }
  m_watched[file] = Sha256::of(*bytes).hex();
  return *bytes;
}

std::optional<std::string> ProjectReader::text_of(const Path& file) {
  m_watched.try_emplace(file);
  return is_regular(file, m_files) ? std::optional(decode_text(file.str(), bytes_of(file)))
                                   : std::nullopt;
}

draft::Source ProjectReader::source_of(const Path& file) {
  const std::string name = ProjectFile{m_project.format, file, m_project.folder}.title();
  return {std::make_shared<const SourceFile>(SourceFile{name, decode_text(name, bytes_of(file))}),
          file.parent()};
}

draft::Draft ProjectReader::read(const Path& file, const draft::ImportChoices& choices) {
  return draft::read_project_file(
      source_of(file), [this](const Path& path) { return bytes_of(path); }, choices);
}

draft::Draft ProjectReader::import(const draft::ImportChoices& choices,
                                   const stack::Catalog& catalog) {
  return draft::import_file(
      source_of(m_project.file), [this](const Path& path) { return bytes_of(path); }, choices,
      catalog);
}

}  // namespace provision::projects
