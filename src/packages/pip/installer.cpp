#include "packages/pip/installer.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "fetch/url.hpp"
#include "host/system.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/solver.hpp"
#include "packages/pip/wheel_tags.hpp"
#include "packages/pip/wheels.hpp"
#include "util/limits.hpp"

namespace provision {

namespace {

using Json = nlohmann::json;

bool lacks_dry_run(const CommandResult& result) {
  return contains(result.err, "no such option: --dry-run");
}

// Calls `read` for each package in the report that pip has written to `file`.
template <typename Read>
void read_report(const Path& file, const WheelRequest& request, const Read& read) {
  const host::Files folder =
      host::Files(request.services.tools.on_this_machine(file.parent())).as(request.user);
  try {
    const Json report = Json::parse(folder.read(Path() / file.name()).value_or(""));
    std::ranges::for_each(report.at("install"), read);
  } catch (const Json::exception& error) {
    throw Error(std::string("cannot read pip's report: ") + error.what(),
                "update pip to a current release");
  }
}

ChosenFile file_in_report(const Json& item) {
  constexpr std::string_view k_hash = "sha256=";
  const Json& download = item.at("download_info");
  const std::string hash = download.value("archive_info", Json::object()).value("hash", "");
  return {normalize_python_name(item.at("metadata").at("name").get<std::string>()),
          item.at("metadata").at("version"), download.at("url"),
          hash.starts_with(k_hash) ? std::optional(Sha256::parse(hash.substr(k_hash.size())))
                                   : std::nullopt};
}

// A file is "name-version-tags.whl", where the name has no '-', or "name-version.tar.gz".
std::vector<ChosenFile> files_downloaded_to(const Path& folder, const WheelRequest& request) {
  const host::Files files =
      host::Files(request.services.tools.on_this_machine(folder)).as(request.user);
  std::vector<ChosenFile> chosen;
  for (const auto& name : files.list(Path())) {
    const bool is_wheel = name.ends_with(".whl");
    const size_t start = (is_wheel ? name.find('-') : name.rfind('-')) + 1;
    const size_t end =
        is_wheel ? name.find('-', start) : std::min(name.rfind(".tar."), name.rfind('.'));
    chosen.push_back({normalize_python_name(name.substr(0, start - 1)),
                      name.substr(start, end - start), fetch::file_url(folder / name),
                      files.hash(Path() / name), files.inspect(Path() / name).size});
  }
  return chosen;
}

void read_needs(const std::string& report, std::map<std::string, Strings>& needs) {
  const auto json = parse_leniently<nlohmann::json>(report);
  for (const auto& each : json.contains("install") ? json["install"] : nlohmann::json::array()) {
    const auto& metadata = each.at("metadata");
    needs[normalize_python_name(metadata.value("name", ""))] =
        metadata.value("requires_dist", Strings{});
  }
}

[[noreturn]] void throw_no_solution(const CommandResult& result, const WheelRequest& request) {
  const Strings causes = causes_of_conflict(result.out + "\n" + result.err);
  if (!is_contradiction(causes)) {
    throw failure_of("pip found no way to do this: it", result,
                     "check the names and versions; pip is held to what conda installed");
  }
  const Problem problem{"pip found no way to do this: the packages' pins clash",
                        "change one of those pins. A constraint comes from another pip resource "
                        "of this environment, or from what conda installed",
                        {},
                        causes};
  // The version that pip is held to may be one that conda is about to change.
  if (std::ranges::any_of(request.foresight.conda_packages, [&](const auto& package) {
        return request.site.is_from_conda(package.first) &&
               contains(join(causes, "\n"), "(constraint) " + package.first + "=");
      })) {
    throw Error(problem);
  }
  throw PinClash(problem);
}

class Pip final : public WheelInstaller {
 public:
  [[nodiscard]] std::string name() const override { return "pip"; }
  [[nodiscard]] Strings platform_flags(const Services& services) const override {
    return pip_platform_flags(services.machine.solves_for->glibc, services.machine.facts.arch);
  }
  [[nodiscard]] bool takes_sources_for_platform() const override { return false; }

  [[nodiscard]] Strings start(const std::string& verb, const Path& python) const override {
    Strings arguments{python.str(), "-m", "pip", verb};
    append(arguments, verb == "uninstall" ? Strings{"--yes"} : Strings{});
    return arguments;
  }

  [[nodiscard]] Command command(Strings arguments, const PipTransaction& transaction,
                                Sources sources, const User& user,
                                const Services& services) const override {
    ToolEnvironment& tools = services.tools;
    Command command{std::move(arguments),
                    {{"PIP_CACHE_DIR", tools.cache(user, "pip").str()},
                     {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                     {"PIP_NO_INPUT", "1"},
                     {"PIP_NO_WARN_SCRIPT_LOCATION", "0"},
                     {"PIP_ROOT_USER_ACTION", "ignore"},
                     {"PIP_REQUIRE_VIRTUALENV", "0"},
                     {"PYTHONUNBUFFERED", "1"}},
                    {"PYTHONUSERBASE", "PYTHONNOUSERSITE"},
                    std::nullopt,
                    std::chrono::hours(4)};
    if (transaction.python.is_windows()) {
      // Before 3.8, conda's Python finds the DLLs for TLS only by the Path.
      const Command current = tools.launch({}, user).command;
      const auto path = current.environment.find("Path");
      command.environment["Path"] =
          (prefix_of(transaction.python) / "Library/bin").str() + ";" +
          (path != current.environment.end() ? path->second
                                             : host::environment_variable("PATH").value_or(""));
      command.environment["PYTHONIOENCODING"] = "utf-8";
    }
    if (!transaction.user_site) {
      // Otherwise what is in ~/.local would pass for installed.
      command.environment["PYTHONNOUSERSITE"] = "1";
      command.environment["PIP_USER"] = "0";
    }
    command = tools.as_tool(command, user);
    ignore_other_destinations(command, user, tools);
    if (transaction.has_complete_source && sources == Sources::usual) {
      const IndexSettings todays =
          settings(transaction.python, services.machine.files(user), user, services);
      for (auto& argument : command.arguments) {
        argument = todays.with_login(argument);
      }
      // pip passes over an empty variable, but a blank empties the list that its files give.
      command.environment["PIP_EXTRA_INDEX_URL"] = " ";
      command.environment["PIP_FIND_LINKS"] = " ";
      command.environment["PIP_NO_INDEX"] = "0";
    }
    move_credentials_to_variables(command);
    if (sources == Sources::recipe_only) {
      command.environment["PIP_CONFIG_FILE"] =
          transaction.python.is_windows() ? "nul" : "/dev/null";
      append(command.unset, {"PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"});
    }
    return command;
  }

  [[nodiscard]] std::optional<PipOutcome> solve(const WheelRequest& request) const override {
    ToolEnvironment& tools = request.services.tools;
    const SitePackages& site = request.site;
    PipTransaction asked = request.transaction;
    asked.python = request.foresight.python.value_or(asked.python);
    Strings arguments = pip_arguments(asked, nullptr, tools);
    const Path report = tools.put(request.user, "pip-report.json", "");  // This makes it private.
    append(arguments, {"--dry-run", "--report", report.str()});
    Command question = pip_command(arguments, asked, site, request.user, request.services);
    // pip takes metadata at the front of Python's path for what is installed.
    const host::FileView& disk = request.services.machine.files(request.user);
    if (const auto stubs = write_stubs(request, [&](const std::string& package) {
          return request.foresight.python ||
                 !disk.inspect(site.folder_of(package).value_or(Path())).exists();
        })) {
      std::erase(question.unset, "PYTHONPATH");
      question.environment["PYTHONPATH"] = stubs->str();
    }
    const CommandResult result = run_and_log(question, request.user, request.services);
    if (lacks_dry_run(result)) {
      return std::nullopt;
    }
    if (!result.ok()) {
      throw_no_solution(result, request);
    }
    PipOutcome outcome{{.is_prebuilt = true}};
    read_report(report, request, [&](const Json& item) {
      const Json& metadata = item.at("metadata");
      ChosenFile file = file_in_report(item);
      if (const auto direct = item.value("is_direct", false)
                                  ? requirement_in(item.at("download_info"), file.name, false)
                                  : std::nullopt) {
        file.direct = arguments_as_asked(*direct, asked.direct);
      }
      add_to_outcome(
          outcome, file, site,
          wheel_metadata(file.name, file.version, metadata.value("requires_dist", Strings{}),
                         metadata.value("provides_extra", Strings{})));
    });
    return outcome;
  }

  [[nodiscard]] std::vector<ChosenFile> choose_files(const WheelRequest& request,
                                                     bool is_new) const override {
    ToolEnvironment& tools = request.services.tools;
    const auto run = [&](const char* verb, const Strings& flags) {
      Strings arguments = pip_arguments(request.transaction, nullptr, tools);
      *std::ranges::find(arguments, "install") = verb;
      append(arguments, flags);
      return run_and_log(pip_command(arguments, request.transaction, request.site, request.user,
                                     request.services, Sources::recipe_only),
                         request.user, request.services);
    };
    const Path folder = tools.staging(request.user);
    Strings flags{"--dry-run", "--report", (folder / "report").str()};
    append(flags, is_new ? Strings{} : Strings{"--ignore-installed"});
    CommandResult result = run("install", flags);
    const bool is_old = lacks_dry_run(result);
    if (is_old) {
      result = run("download", {"--dest", folder.str()});
    }
    if (!result.ok()) {
      throw failure_of("pip found no way to do this: it", result,
                       "check the names and versions; a lock heeds --mirror, and not pip.conf");
    }
    if (is_old) {
      return files_downloaded_to(folder, request);
    }
    std::vector<ChosenFile> files;
    read_report(folder / "report", request, [&](const Json& item) {
      files.push_back(file_in_report(item));
      if (item.value("is_direct", false)) {
        throw cannot_be_locked(files.back().name);
      }
    });
    return files;
  }

  CommandResult try_batch(const PipBatch& batch, const std::optional<PythonBuild>& python,
                          const User& user, const Services& services,
                          std::map<std::string, Strings>* needs) const override {
    ToolEnvironment& tools = services.tools;
    const auto run = [&](const std::string& verb, const Strings& flags) {
      return probe_batch(batch, verb, flags, python, user, services);
    };
    const Path report = tools.scratch(user) / "former-versions.json";
    CommandResult result = run("install", {"--dry-run", "--report", report.str(), "--target",
                                           fmt::format("{}/pip-target", k_scratch)});
    if (lacks_dry_run(result)) {
      return run("download", {"--dest", trial_folder(user, tools).str()});
    }
    if (needs != nullptr && result.ok()) {
      const host::Files files = host::Files(tools.on_this_machine(report.parent())).as(user);
      read_needs(files.read(Path() / report.name()).value_or(""), *needs);
    }
    // A folder may hold another version by now.
    if (result.ok() && !batch.direct.empty() &&
        !trim(result.out).ends_with("-" + batch.solution.changes.front().to)) {
      result.exit_code = 1;
    }
    return result;
  }

  [[nodiscard]] Strings fetch_arguments(const PipBatch& batch,
                                        const std::optional<PythonBuild>& python,
                                        const Path& folder, ToolEnvironment& tools) const override {
    Strings arguments = batch_arguments(batch, python ? "download" : "wheel", tools);
    append(arguments, python ? flags_for(*python) : Strings{});
    append(arguments, {python ? "--dest" : "--wheel-dir", folder.str()});
    return arguments;
  }
};

}  // namespace

IndexSettings WheelInstaller::settings(const Path& python, const host::FileView& files,
                                       const User& user, const Services& services) const {
  return read_pip_settings(prefix_of(python), files, user, services);
}

void WheelInstaller::build(const PipBatch& batch, const Job& job) const {
  Strings arguments = batch_arguments(batch, "install", job.tools);
  arguments.emplace_back("--force-reinstall");
  run_pip(arguments, batch.transaction, job);
}

// A server that only the installer's own settings reach leaves a size unknown.
void WheelInstaller::measure(PipOutcome& outcome, const WheelRequest& request) const {
  for (auto& file : outcome.files) {
    if (file.url.starts_with("http")) {
      best_effort([&] {
        file.size = file.size ? file.size : request.services.downloader.size_of(file.url);
      });
      outcome.solution.download_bytes += file.size.value_or(0);
    }
  }
}

const WheelInstaller& installer_of(const PipTransaction& transaction) {
  static const Pip k_pip;
  return transaction.installer ? *transaction.installer : k_pip;
}

CommandResult run_and_log(const Command& command, const User& user, const Services& services) {
  CommandResult result = services.tools.probe(command, user);
  services.events(Trace{result.out + result.err});
  return result;
}

Error cannot_be_locked(const std::string& name) {
  return Error(name + " is asked for by its address, and cannot be locked", "put it on an index");
}

}  // namespace provision
