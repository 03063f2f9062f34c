#include "resources/pip/pip_solver.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/system.hpp"
#include "resources/conda/conda_tool.hpp"

namespace provision::resources {
namespace {

using Json = nlohmann::json;

constexpr std::string_view k_constraints = "pip-constraints.txt";
constexpr std::string_view k_hashes = "pip-hashes.txt";

std::optional<Version> python_version(const std::string& text) {
  try {
    return Version::parse(Scheme::pep440, text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Solution removals_of(const PipTransaction& transaction, const SitePackages& site) {
  Solution solution;
  for (const auto& text : transaction.requirements) {
    const PipRequirement requirement = PipRequirement::parse(text);
    if (site.meets(requirement)) {
      solution.changes.push_back({requirement.name(), site.version_of(requirement.name())});
    }
  }
  return solution;
}

Strings source_arguments(const PipTransaction& transaction, Workbench& bench) {
  Strings arguments = transaction.options;
  const auto is_in_reach = [&](const std::string& address) {
    return !bench.network().offline || address.starts_with("file:");
  };
  const std::string index = bench.reach(transaction.index.empty() ? k_pypi : transaction.index);
  if (!is_in_reach(index)) {
    arguments.emplace_back("--no-index");
  } else if (index != k_pypi || !transaction.index.empty()) {
    append(arguments, {"--index-url", index});
  }
  for (const auto& [flag, places] : {std::pair{"--extra-index-url", &transaction.extra_indexes},
                                     std::pair{"--find-links", &transaction.find_links}}) {
    for (const auto& place : *places) {
      if (const std::string address = bench.reach(place); is_in_reach(address)) {
        append(arguments, {flag, address});
      }
    }
  }
  return arguments;
}

// pip takes hashes only from a file.
std::string hashed_requirements(const PipTransaction& transaction) {
  std::string text;
  for (const auto& requirement : transaction.requirements) {
    text += requirement;
    const auto found = transaction.hashes.find(PipRequirement::parse(requirement).name());
    for (const auto& hash : found != transaction.hashes.end() ? found->second : Strings{}) {
      text += " --hash=sha256:" + Sha256::parse(hash).hex();
    }
    text += "\n";
  }
  return text;
}

Solution read_report(const Json& report, const SitePackages& site, const Services& services,
                     Sizes sizes) {
  Solution solution{.is_prebuilt = true};
  for (const auto& item : report.at("install")) {
    const std::string name =
        normalize_python_name(item.at("metadata").at("name").get<std::string>());
    PackageChange change{name, site.version_of(name), item.at("metadata").at("version")};
    change.lowers = is_downgrade(Scheme::pep440, change.from, change.to);
    solution.changes.push_back(change);
    // The report gives no sizes. A server that only pip's own settings reach leaves them unknown.
    const std::string url = item.at("download_info").at("url");
    solution.is_prebuilt = solution.is_prebuilt && url.ends_with(".whl");
    Problems unknown;
    unknown.attempt({}, [&] {
      solution.download_bytes += sizes == Sizes::asked && url.starts_with("http")
                                     ? services.downloader.size_of(url).value_or(0)
                                     : 0;
    });
  }
  return solution;
}

}  // namespace

void require_no_clash_with_conda(const PipTransaction& transaction, const SitePackages& site) {
  const auto held = site.installed_by_conda();
  for (const auto& text : transaction.requirements) {
    const PipRequirement requirement = PipRequirement::parse(text);
    const auto found = held.find(requirement.name());
    if (found != held.end() && requirement.marker().empty() &&
        (transaction.absent || !site.meets(requirement))) {
      throw Error(fmt::format("conda installed {} {}, and pip is asked {} {}", found->first,
                              found->second, transaction.absent ? "to remove" : "for", text),
                  "pip is held to what conda installed; ask conda_env for the change");
    }
  }
}

Strings pip_arguments(const PipTransaction& transaction, const Solution* solution,
                      Workbench& bench) {
  Strings arguments{transaction.python.str(), "-m", "pip"};
  if (transaction.absent) {
    append(arguments, {"uninstall", "--yes"});
  } else {
    arguments.emplace_back("install");
    append(arguments, source_arguments(transaction, bench));
    if (transaction.user_site) {
      arguments.emplace_back("--user");
    }
    append(arguments, solution != nullptr ? Strings{"--no-deps"}
                                          : Strings{"--constraint", fmt::format("{}/{}", k_scratch,
                                                                                k_constraints)});
    // With hashes every version is pinned, so the file comes to just the solution.
    if (!transaction.hashes.empty()) {
      append(arguments,
             {"--require-hashes", "--requirement", fmt::format("{}/{}", k_scratch, k_hashes)});
      return arguments;
    }
  }
  if (solution == nullptr) {
    append(arguments, transaction.requirements);
    return arguments;
  }
  for (const auto& change : solution->changes) {
    arguments.push_back(change.removes() ? change.name : change.name + "==" + change.to);
  }
  return arguments;
}

std::vector<Strings> forcing_pip_arguments(PipTransaction transaction, const Solution& solution,
                                           Workbench& bench) {
  std::vector<Strings> commands;
  for (const bool removes : {false, true}) {
    Solution part = solution;
    std::erase_if(part.changes, [&](const auto& change) { return change.removes() != removes; });
    transaction.absent = removes;
    if (!part.changes.empty()) {
      commands.push_back(pip_arguments(transaction, &part, bench));
      append(commands.back(), removes ? Strings{} : Strings{"--force-reinstall"});
    }
  }
  return commands;
}

Command pip_command(Strings arguments, const PipTransaction& transaction, const SitePackages& site,
                    const User& user, Workbench& bench) {
  std::string constraints;
  for (const auto& [name, version] : site.installed_by_conda()) {
    constraints += python_version(version) ? fmt::format("{}=={}\n", name, version) : "";
  }
  bench.put(user, k_constraints, constraints + join(transaction.constraints, "\n"));
  if (!transaction.hashes.empty()) {
    bench.put(user, k_hashes, hashed_requirements(transaction));
  }
  Command command{std::move(arguments),
                  {{"PIP_CACHE_DIR", bench.cache(user, "pip").str()},
                   {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                   {"PIP_NO_INPUT", "1"},
                   {"PIP_NO_WARN_SCRIPT_LOCATION", "0"},
                   {"PIP_ROOT_USER_ACTION", "ignore"},
                   {"PIP_REQUIRE_VIRTUALENV", "0"},
                   {"PYTHONUNBUFFERED", "1"}},
                  {"PIP_TARGET", "PIP_PREFIX", "PYTHONUSERBASE", "PYTHONNOUSERSITE"},
                  std::nullopt,
                  std::chrono::hours(4)};
  if (transaction.python.is_windows()) {
    // Before 3.8, conda's Python finds the DLLs for TLS only by the Path.
    const Command current = bench.launch({}, user).command;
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
  return bench.as_tool(command, user);
}

std::optional<Solution> solve_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes) {
  require_no_clash_with_conda(transaction, site);
  std::optional<Solution> solution;
  if (transaction.absent) {
    solution = removals_of(transaction, site);
  } else {
    Strings arguments = pip_arguments(transaction, nullptr, services.bench);
    services.bench.put(user, "pip-report.json", "");  // So that it is private.
    append(arguments, {"--dry-run", "--report", fmt::format("{}/pip-report.json", k_scratch)});
    services.events(Notice{"solving with pip"});
    const CommandResult result =
        services.bench.probe(pip_command(arguments, transaction, site, user, services.bench), user);
    services.events(Trace{result.out + result.err});
    if (contains(result.err, "no such option: --dry-run")) {
      return std::nullopt;
    }
    if (!result.ok()) {
      throw failure_of("pip found no way to do this: it", result,
                       "check the names and versions; pip is held to what conda installed");
    }
    const host::Files scratch =
        host::Files(services.bench.on_this_machine(services.bench.scratch(user))).as(user);
    try {
      solution = read_report(Json::parse(scratch.read(Path("/pip-report.json")).value_or("")), site,
                             services, sizes);
    } catch (const Json::exception& error) {
      throw Error(std::string("cannot read pip's report: ") + error.what(),
                  "update pip to a current release");
    }
  }
  std::ranges::sort(solution->changes, {}, &PackageChange::name);
  return solution;
}

}  // namespace provision::resources
