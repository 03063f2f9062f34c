#include "projects/solver.hpp"

#include <fmt/core.h>

#include "fetch/url.hpp"
#include "packages/conda/private_environment.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/source_folder.hpp"
#include "packages/pip/wheel_tags.hpp"
#include "packages/python/project_copy.hpp"
#include "packages/uv/build_hook.hpp"
#include "packages/uv/settings.hpp"
#include "stack/place.hpp"
#include "stack/releases.hpp"
#include "util/quote.hpp"

namespace provision::projects {

namespace {

// A project that names indexes, or has a lock, is solved as `uv run` would: without pip's settings.
IndexSettings settings_for(const Needs& needs, const Path& prefix, const User& user,
                           const Services& services) {
  const host::FileView& files = services.machine.files(user);
  IndexSettings settings =
      with_uv_settings(read_pip_settings(prefix, files, user, services), files, user);
  if (needs.project.is_lock() || !needs.own_indexes.empty() ||
      (needs.project.is_binding() && settings.of_uv != PipSource{})) {
    settings.index.clear();
    settings.extra_indexes.clear();
    settings.find_links.clear();
    settings.no_index = false;
  }
  return settings;
}

std::string in_brackets(const Strings& extras) {
  return extras.empty() ? "" : "[" + join(extras, ",") + "]";
}

[[noreturn]] void throw_unsolved(const CommandResult& result, const Needs& needs) {
  const Error error = failure_of(
      fmt::format("uv cannot solve {}: it", needs.project.title()), result,
      contains(result.err, "No solution found") ? "change the requirement that it names" : "");
  // Each other Python would have to be downloaded, only to run the same faulty setup.py.
  if (contains(result.err, "No solution found") ||
      (contains(result.err, "The build backend returned an error") &&
       needs.project.format != Format::setup)) {
    throw Unsolvable(error.problems());
  }
  throw Error(error.problems());
}

bool is_stale(const CommandResult& result) {
  return !result.ok() && contains(result.err, "needs to be updated");
}

}  // namespace

Solver::Solver(const Needs& needs, const Path& prefix, std::shared_ptr<Uv> uv,
               MetadataReader::Consent consent, const User& user, const Services& services)
    : m_needs(needs),
      m_uv(std::move(uv)),
      m_run{*m_uv, settings_for(needs, prefix, user, services), user, services},
      m_reader(m_run, std::move(consent)) {}

CommandResult Solver::make_guard(const Path& prefix, const std::string& base) const {
  Command command =
      uv_command({"uv", "venv", "--no-project", "--python", base, prefix.str()}, {}, m_run);
  command.environment["UV_PYTHON_INSTALL_DIR"] =
      m_run.services.tools.cache(m_run.user, "uv-pythons").str();
  CommandResult result = run_and_log(command, m_run.user, m_run.services);
  if (result.ok()) {
    const host::Files files =
        host::Files(m_run.services.tools.on_this_machine(prefix)).as(m_run.user);
    guard_venv(Path("/lib") / files.list(Path("/lib")).at(0) / "site-packages", files);
  }
  return result;
}

std::string Solver::system_python() {
  if (!m_system_python) {
    m_system_python.emplace();
    ToolEnvironment& tools = m_run.services.tools;
    const Path prefix = tools.staging(m_run.user) / "guard";
    if (m_run.services.machine.files(m_run.user).follow(Path(stack::k_system_python)).exists() &&
        make_guard(prefix, stack::k_system_python).ok()) {
      const std::string release = stack::leading_version(version_of_python(
          host::Files().as(m_run.user), python_of(tools.on_this_machine(prefix))));
      if (!release.empty() && stack::is_in_range(release, m_uv->release().pythons)) {
        m_system_python = release;
        m_guards[""] = prefix;
      }
    }
  }
  return *m_system_python;
}

// The project's own environment is never used, since a clone may bring any program as its Python.
Path Solver::guard_for(const std::string& python, bool must_match) {
  const std::string series = stack::first_numbers(python, 2);
  if (const std::string system = system_python();
      !system.empty() && (!must_match || system == python)) {
    return m_guards.at("");
  }
  if (!m_guards.contains(series)) {
    std::string base = python.ends_with(".99") ? series : python;
    // If conda-forge cannot serve, uv downloads a Python.
    best_effort([&] {
      base = python_of(cached_environment({"python=" + base}, m_run.user, m_run.services)).str();
    });
    const Path prefix = m_run.services.tools.staging(m_run.user) / "guard";
    if (const CommandResult result = make_guard(prefix, base); !result.ok()) {
      throw failure_of(fmt::format("there is no Python {} to solve with: uv", series), result,
                       "install it, or let this machine reach conda-forge");
    }
    m_guards[series] = prefix;
  }
  return m_guards.at(series);
}

void Solver::prefer(const SitePackages& site, const Strings& upgrades, const Strings& guessed) {
  m_upgrades = upgrades;
  for (const auto& [name, version] : site.versions()) {
    if (includes(upgrades, name) || site.is_from_a_source(name) || !is_python_version(version) ||
        !is_word(name, "-")) {
      continue;
    }
    m_preferences += fmt::format("[[packages]]\nname = \"{}\"\nversion = \"{}\"\n", name, version);
    if (includes(guessed, name)) {
      m_reader.know(site, name);
    }
  }
}

Strings Solver::requirement_lines() const {
  Strings lines = m_needs.added;
  if (m_needs.is_package && m_needs.unbuilt_name.empty()) {
    lines.push_back("-e " + fetch::file_url(m_needs.project.folder) + in_brackets(m_needs.extras));
  }
  if (m_needs.project.format != Format::requirements) {
    return lines;
  }
  append(lines, m_needs.listed.requirements);
  for (const auto& direct : m_needs.listed.direct) {
    const std::string& place = direct.location();
    const PipRequirement reached =
        direct.at(place.starts_with("http") ? m_run.services.tools.reach(place) : place);
    lines.push_back(join(direct_arguments(reached, direct.name()), " ") +
                    (direct.marker().empty() ? "" : " ; " + direct.marker()));
  }
  return lines;
}

Command Solver::command_for(Strings arguments, const PipTransaction& sources, const Path& folder,
                            bool with_mirrors) const {
  ToolEnvironment& tools = m_run.services.tools;
  for (const auto& name : m_refreshed) {
    append(arguments, {"--refresh-package", name});
  }
  Command command = uv_command(std::move(arguments), sources, m_run);
  command.directory = folder;
  Strings named;
  for (const auto& [name, url] : with_mirrors ? m_needs.own_indexes : Needs{}.own_indexes) {
    if (name.empty()) {
      command.environment["UV_DEFAULT_INDEX"] = tools.reach(url);
    } else if (tools.reach(url) != url) {
      named.push_back(name + "=" + tools.reach(url));
    }
  }
  if (!named.empty()) {
    command.environment["UV_INDEX"] = join(named, " ");
  }
  return command;
}

// uv keeps what a build has said until one of three files changes, although the build may read
// more.
bool Solver::finds_doubtful_folders(const Pylock& lock) {
  const host::FileView& files = m_run.services.machine.files(m_run.user);
  const size_t known = m_refreshed.size();
  for (const auto& entry : lock.packages) {
    const auto folder = entry.direct ? folder_named_by(*entry.direct, files) : std::nullopt;
    if (folder && !read_source_folder(*folder, files).has_static_needs) {
      add_once(m_refreshed, entry.name);
    }
  }
  return m_refreshed.size() > known;
}

Pylock Solver::compile(const std::string& python, const Steering& steering) {
  ToolEnvironment& tools = m_run.services.tools;
  const User& user = m_run.user;
  const ProjectFile& project = m_needs.project;
  m_run.services.events(Notice{
      fmt::format("solving {} for Python {}", project.title(), stack::first_numbers(python, 2))});
  PipTransaction sources =
      project.format == Format::requirements ? m_needs.listed : PipTransaction{};
  require_one_set_of_indexes(sources, m_run.settings);
  sources.python = python_of(guard_for(python, project.format == Format::setup));
  sources.requirements.clear();
  sources.direct.clear();
  sources.hashes.clear();
  append(sources.constraints, steering.constraints);
  append(sources.extra_indexes, steering.index.empty() ? Strings{} : Strings{steering.index});
  write_pip_files(sources,
                  SitePackages(host::Files(), tools.on_this_machine(tools.scratch(user, "empty"))),
                  user, tools);

  Strings arguments = pip_arguments(sources, nullptr, tools);
  arguments.erase(arguments.begin(), std::ranges::find(arguments, "install") + 1);
  const Path output = tools.put(user, "solved/pylock.toml",
                                "lock-version = \"1.0\"\ncreated-by = \"provision\"\n" +
                                    (m_preferences.empty() ? "packages = []\n" : m_preferences));
  arguments.insert(arguments.begin(),
                   {"uv", "pip", "compile", "--python", sources.python.str(), "--python-version",
                    python, "--no-header", "--output-file", output.str(),
                    tools.put(user, "requirements.in", join(requirement_lines(), "\n")).str()});
  if (m_run.services.machine.solves_for) {
    append(arguments, uv_platform_flags(m_run.services));
  }
  if (project.format == Format::pyproject &&
      (!m_needs.is_package || !m_needs.unbuilt_name.empty())) {
    arguments.push_back(project.file.str());
    for (const auto& extra : m_needs.extras) {
      append(arguments, {"--extra", extra});
    }
  }
  for (const auto& group : m_needs.groups) {
    append(arguments, {"--group", group});
  }
  for (const auto& name : m_upgrades) {
    append(arguments, {"--refresh-package", name});
  }
  const CommandResult result =
      m_reader.solve(command_for(arguments, sources, project.folder, true));
  if (!result.ok()) {
    throw_unsolved(result, m_needs);
  }
  Pylock lock = read_pylock("uv's answer",
                            host::Files(tools.on_this_machine(output.parent()))
                                .as(user)
                                .read(Path() / output.name())
                                .value_or(""),
                            output.parent());
  if (finds_doubtful_folders(lock)) {
    return compile(python, steering);
  }
  if (!m_needs.unbuilt_name.empty()) {
    std::erase_if(lock.packages,
                  [&](const PylockEntry& entry) { return entry.name == m_needs.unbuilt_name; });
    lock.packages.push_back(
        {.name = m_needs.unbuilt_name,
         .direct = PipRequirement::parse_any("-e " + fetch::file_url(project.folder))});
  }
  return lock;
}

CommandResult Solver::run_on_lock(Strings arguments, const Path& folder, const Path& guard,
                                  bool with_mirrors) {
  append(arguments, {"--python", python_of(guard).str()});
  if (const std::string index = m_run.services.tools.reach(k_pypi);
      with_mirrors && index != k_pypi) {
    append(arguments, {"--index-url", index});
  }
  Command command = command_for(arguments, {}, folder, with_mirrors);
  std::erase(command.unset, "UV_PROJECT_ENVIRONMENT");
  command.environment["UV_PROJECT_ENVIRONMENT"] = guard.str();
  return m_reader.solve(command);
}

Pylock Solver::export_lock(const std::string& python, const Strings& upgrades,
                           std::string& new_lock) {
  ToolEnvironment& tools = m_run.services.tools;
  const Path guard = guard_for(python, true);
  Path folder = m_needs.project.folder;
  Strings arguments{"uv", "export", "--format", "pylock.toml", "--no-header"};
  for (const auto& [flag, names] :
       {std::pair{"--extra", &m_needs.extras}, std::pair{"--group", &m_needs.groups}}) {
    for (const auto& name : *names) {
      append(arguments, {flag, name});
    }
  }
  Strings checking = arguments;
  checking.emplace_back("--locked");
  CommandResult result = run_on_lock(checking, folder, guard, false);
  // A lock names its indexes, and may have been made through the mirror.
  if (!result.ok() && !tools.network().mirrors.empty()) {
    const CommandResult mirrored = run_on_lock(checking, folder, guard, true);
    result = mirrored.ok() || is_stale(mirrored) ? mirrored : result;
  }
  if (is_stale(result)) {
    Problem problem = failure_of("uv", result).problems().front();
    problem.message = "uv.lock is stale: it does not match pyproject.toml";
    problem.hint = fmt::format("run `{}`, and read what it changes",
                               command_line({"uv", "lock", "--project", folder.str()}));
    throw Error(problem);
  }
  if (result.ok() && !upgrades.empty()) {
    folder = copy_project(folder, {"pyproject.toml", "uv.lock"}, tools.staging(m_run.user),
                          m_run.user, m_run.services);
    for (const auto& name : upgrades) {
      append(arguments, {"--upgrade-package", name});
    }
    result = run_on_lock(arguments, folder, guard, true);
    const std::string text = host::Files(tools.on_this_machine(folder))
                                 .as(m_run.user)
                                 .read(Path("/uv.lock"))
                                 .value_or("");
    const bool was_mirrored =
        !tools.network().mirrors.empty() &&
        contains(m_run.services.machine.files(m_run.user).read(m_needs.project.file).value_or(""),
                 without_trailing_slashes(tools.reach(k_pypi)));
    new_lock = was_mirrored ? text : tools.unreach(text);
  }
  if (!result.ok()) {
    throw failure_of("uv cannot read the project's lock: it", result);
  }
  Pylock lock = read_pylock("uv's answer", result.out, m_needs.project.folder);
  if (!finds_doubtful_folders(lock)) {
    return lock;
  }
  // Only this command heeds a refresh. Its verdict also minds changes on the index, so it is not
  // used.
  run_on_lock({"uv", "lock", "--check"}, m_needs.project.folder, guard,
              !tools.network().mirrors.empty());
  return export_lock(python, upgrades, new_lock);
}

Strings Solver::pythons_with_wheels(const PylockEntry& entry) const {
  constexpr size_t k_largest_page = size_t{64} << 20U;
  const std::string& arch = m_run.services.machine.facts.arch;
  Strings pythons;
  for (const auto& index : indexes_of(m_needs.listed, m_run)) {
    std::string page;
    const std::string url = fmt::format("{}/{}/", without_trailing_slashes(index), entry.name);
    best_effort([&] {
      page = m_run.services.downloader.read(
          url + (m_run.services.tools.reach(url).starts_with("file:") ? "index.html" : ""),
          k_largest_page);
    });
    const std::string mark = "-" + entry.version + "-cp3";
    for (size_t at = 0; (at = page.find(mark, at)) != std::string::npos;) {
      at += mark.size();
      const std::string tags = page.substr(at, page.find(".whl", at) - at);
      if (contains(tags, "linux") && contains(tags, arch) && !contains(tags, "musl")) {
        add_once(pythons, "3." + tags.substr(0, tags.find('-')));
      }
    }
  }
  return pythons;
}

}  // namespace provision::projects
