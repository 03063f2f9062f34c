#include "packages/uv/solver.hpp"

#include <fmt/core.h>

#include "fetch/url.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/installer.hpp"
#include "packages/pip/pylock.hpp"
#include "packages/pip/solver.hpp"
#include "packages/uv/metadata.hpp"

namespace provision {

namespace {

// A planned package's metadata has this field, so that a later step can have uv read the real one.
constexpr std::string_view k_planned_from = "Planned-From: ";

// This is what `uv pip install --dry-run --exact` has listed.
struct UvChanges {
  std::map<std::string, std::string> added;  // The version is empty for one that is not built yet.
  std::map<std::string, std::string> addresses;  // These packages come from no index.
  PackageNames removed;
};

// The lines are " + name==1.0", " + name @ ADDRESS", " + name==1.0 (from ADDRESS)" and " -
// name==1.0".
UvChanges changes_in(const std::string& output) {
  UvChanges changes;
  for (const auto& line : split_lines(output)) {
    const Strings words = split_words(line);
    if (words.size() < 2 || !(line.starts_with(" + ") || line.starts_with(" - "))) {
      continue;
    }
    const size_t sign = words[1].find("==");
    const std::string name = normalize_python_name(words[1].substr(0, sign));
    if (words[0] == "-") {
      changes.removed.insert(name);
    } else {
      changes.added[name] = sign == std::string::npos ? "" : words[1].substr(sign + 2);
      if (words.size() > 3) {
        changes.addresses[name] =
            words[3].substr(0, words[3].size() - (words[2] == "(from" ? 1 : 0));
      }
    }
  }
  return changes;
}

class UvQuestion {
 public:
  UvQuestion(const WheelRequest& request, const UvRun& run)
      : m_request(request), m_run(run), m_site(request.site), m_asked(request.transaction) {
    m_asked.python = request.foresight.python.value_or(m_asked.python);
    for (const auto& [name, version] : m_site.versions()) {
      for (const auto& line : split_lines(m_site.metadata_of(name))) {
        if (line.starts_with(k_planned_from) && !is_on_disk(name)) {
          m_planned[name] = line.substr(k_planned_from.size());
        }
      }
    }
  }

  PipOutcome solve() {
    const UvChanges changes = dry_run();
    Strings pins;
    Strings needed;
    std::vector<ChosenFile> files;
    for (const auto& [name, version] : changes.added) {
      if (const auto file = direct_file_of(name, changes)) {
        files.push_back(*file);
      } else if (!version.empty() && version != m_site.version_of(name)) {
        pins.push_back(fmt::format("{}==={}", name, version));
      }
      needed.push_back(name);
    }
    for (const auto& [name, version] : m_site.versions()) {
      if (!changes.removed.contains(name) && !m_planned.contains(name)) {
        add_once(needed, name);
      }
    }
    PipOutcome outcome{{.is_prebuilt = true}};
    // uv does not say which package needs which, so each stands for the whole set.
    append(files, pins.empty() ? std::vector<ChosenFile>{} : compile(pins, {"--no-deps"}));
    for (const auto& file : files) {
      if (!file.url.ends_with(".whl") && file.direct.empty()) {
        outcome.sources[file.name] = source_of(file, m_run.services.tools);
      }
      add_to_outcome(outcome, file, m_site,
                     fmt::format("{}{}{}\n", wheel_metadata(file.name, file.version, needed, {}),
                                 k_planned_from, with_login(file.url)));
    }
    return outcome;
  }

  [[nodiscard]] std::vector<ChosenFile> compile(const Strings& requirements,
                                                const Strings& flags) const {
    ToolEnvironment& tools = m_run.services.tools;
    PipTransaction sources = m_asked;
    sources.requirements = {
        tools.put(m_run.user, "uv-requirements.in", join(requirements, "\n")).str()};
    sources.hashes.clear();
    sources.direct.clear();
    Strings arguments = pip_arguments(sources, nullptr, tools);
    *std::ranges::find(arguments, "install") = "compile";
    append(arguments, {"--format", "pylock.toml", "--no-header"});
    append(arguments, flags);
    const CommandResult result = run_uv(arguments, m_asked);
    if (!result.ok()) {
      throw_no_solution(result);
    }
    std::vector<ChosenFile> files;
    for (const auto& entry : read_pylock("uv's answer", result.out, Path()).packages) {
      if (entry.direct) {
        throw cannot_be_locked(entry.name);
      }
      files.push_back(best_file_of(entry, m_asked.hashes));
    }
    return files;
  }

 private:
  // It is unset for a package of an index, and for one that is there or planned already.
  [[nodiscard]] std::optional<ChosenFile> direct_file_of(const std::string& name,
                                                         const UvChanges& changes) const {
    const auto named = std::ranges::find(m_asked.direct, name, &PipRequirement::name);
    if (named == m_asked.direct.end() &&
        (!changes.addresses.contains(name) || m_planned.contains(name))) {
      return std::nullopt;
    }
    const PipRequirement found =
        named != m_asked.direct.end()
            ? *named
            : PipRequirement::parse_any(name + " @ " + changes.addresses.at(name));
    const bool is_asked = std::ranges::any_of(m_asked.direct, [&](const PipRequirement& each) {
      return is_same_place(each.location(), found.location());
    });
    if (const Strings installed = direct_source_of(m_site, name);
        !is_asked && !installed.empty() &&
        is_same_place(requirement_of(installed).location(), found.location())) {
      return std::nullopt;
    }
    std::string version = changes.added.at(name);
    if (version.empty()) {
      version = m_site.is_from_a_source(name) ? m_site.version_of(name) : k_unbuilt_version;
    }
    return ChosenFile{.name = name,
                      .version = version,
                      .url = found.location(),
                      .direct = arguments_as_asked(found, m_asked.direct)};
  }

  [[nodiscard]] bool is_on_disk(const std::string& name) const {
    return m_site.files().inspect(m_site.folder_of(name).value_or(Path()) / "RECORD").exists();
  }

  [[nodiscard]] std::string with_login(std::string url) const {
    for (const auto& index : url.starts_with("http") ? indexes_of(m_asked, m_run) : Strings{}) {
      url = fetch::carry_login(m_run.services.tools.reach(index), url);
    }
    return url;
  }

  [[nodiscard]] CommandResult run_uv(const Strings& arguments,
                                     const PipTransaction& transaction) const {
    write_pip_files(transaction, m_site, m_run.user, m_run.services.tools);
    return m_reader.solve(uv_command(arguments, transaction, m_run));
  }

  // `held` are the planned packages that must stay as they are planned.
  [[nodiscard]] CommandResult dry_run_with(const std::map<std::string, std::string>& held) const {
    ToolEnvironment& tools = m_run.services.tools;
    PipTransaction asked = m_asked;
    for (const auto& [name, url] : held) {
      asked.constraints.push_back(fmt::format("{} @ {}", name, url));
    }
    const auto stubs =
        write_stubs(m_request, [&](const std::string& name) { return !m_planned.contains(name); });
    Strings arguments = pip_arguments(asked, nullptr, tools);
    append(arguments, {"--dry-run", "--exact", "--target",
                       stubs.value_or(tools.scratch(m_run.user, "uv-empty")).str()});
    return run_uv(arguments, asked);
  }

  // What earlier steps only depend on may move, as it could once it is installed.
  [[nodiscard]] UvChanges dry_run() const {
    std::map<std::string, std::string> held = m_planned;
    for (const auto& text : m_asked.requirements) {
      if (const auto requirement = PipRequirement::parse(text); !m_site.meets(requirement)) {
        held.erase(requirement.name());
      }
    }
    CommandResult result = dry_run_with(held);
    if (!result.ok() &&
        std::erase_if(held, [&](const auto& each) { return !is_pinned(each.first); }) > 0) {
      result = dry_run_with(held);
    }
    if (!result.ok()) {
      throw_no_solution(result);
    }
    return changes_in(result.err);
  }

  [[nodiscard]] bool is_pinned(const std::string& name) const {
    return std::ranges::any_of(m_asked.earlier_pins, [&](const std::string& text) {
      return PipRequirement::parse(text).name() == name;
    });
  }

  [[noreturn]] void throw_no_solution(const CommandResult& result) const {
    const Error error = failure_of("uv found no way to do this: it", result,
                                   "check the names and versions. A constraint comes from another "
                                   "pip resource of this environment");
    // An earlier step may yet publish a package that is not found, but it cannot end a clash.
    const bool lacks_a_package =
        contains(result.err, "not found in") || contains(result.err, "no version of");
    const bool may_come =
        m_request.foresight.may_change_sources || !m_asked.find_links.empty() ||
        std::ranges::any_of(indexes_of(m_asked, m_run),
                            [](const std::string& index) { return index.starts_with("file:"); });
    if (contains(result.err, "No solution found") && !(lacks_a_package && may_come)) {
      throw PinClash(error.problems());
    }
    throw Error(error.problems());
  }

  const WheelRequest& m_request;
  const UvRun& m_run;
  const SitePackages& m_site;
  PipTransaction m_asked;
  std::map<std::string, std::string> m_planned;  // Each value is the address of a file.
  mutable MetadataReader m_reader{m_run};
};

// pip prefers an index to a page of links that has the same version, and uv does the opposite.
void require_as_pip_would(const PipOutcome& outcome, const PipTransaction& transaction,
                          const UvRun& run) {
  Strings places = run.settings.find_links;
  append(places, transaction.find_links);
  for (const auto& place : indexes_of(transaction, run).empty() ? Strings{} : places) {
    const auto folder = fetch::local_path_of(run.services.tools.reach(place));
    if (!folder || std::ranges::any_of(outcome.files, [&](const ChosenFile& file) {
          const auto path = fetch::local_path_of(file.url);
          return path && path->is_within(*folder);
        })) {
      throw Error("uv would rank " + place + " otherwise than pip");
    }
  }
}

}  // namespace

PipOutcome solve_with_uv(const WheelRequest& request, const UvRun& run) {
  PipOutcome outcome = UvQuestion(request, run).solve();
  // Only uv's builds can be given the environment's packages.
  if (run.stands_for_pip && outcome.solution.is_prebuilt) {
    require_as_pip_would(outcome, request.transaction, run);
  }
  return outcome;
}

std::vector<ChosenFile> lock_with_uv(const WheelRequest& request, const UvRun& run) {
  return UvQuestion(request, run).compile(request.transaction.requirements, {});
}

namespace {}  // namespace

}  // namespace provision
