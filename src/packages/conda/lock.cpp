#include "packages/conda/lock.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "fetch/url.hpp"
#include "packages/conda/channels.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/solver.hpp"

namespace provision {
namespace {

// The tools read a package's platform from its folder.
std::string place_in_channel(const LockedPackage& package) {
  const std::string& url = package.file.url;
  const std::string platform = fetch::display_name(url.substr(0, url.rfind('/')));
  return (is_word(platform, "-_") ? platform : "noarch") + "/" + file_name_of(package);
}

// A package's scripts may need its dependencies. python and pip need each other; python goes first.
std::vector<LockedPackage> in_order_of_need(const std::vector<LockedPackage>& packages) {
  std::vector<LockedPackage> ordered;
  std::set<std::string> seen;
  const std::function<void(const std::string&)> visit = [&](const std::string& name) {
    const auto package = std::ranges::find(packages, name, &LockedPackage::name);
    if (package == packages.end() || !seen.insert(name).second) {
      return;
    }
    for (const auto& needed : package->needs) {
      if (name != "python" || needed != "pip") {
        visit(needed);
      }
    }
    ordered.push_back(*package);
  };
  for (const auto& package : packages) {
    visit(package.name);
  }
  return ordered;
}

}  // namespace

Solution locked_conda_changes(const LockedSet& set, const host::FileView& files,
                              const Path& prefix) {
  const CondaRecords records = read_conda_records(files, prefix);
  const auto old_python = python_in(records);
  const LockedPackage* python = set.find("python");
  // One build of a pure Python package serves all Pythons, but is installed in the folder of one.
  const bool moves =
      old_python && python != nullptr &&
      series_of(*old_python) != series_of(python_build(python->version, python->build));
  Solution solution;
  for (const auto& package : set.packages) {
    const auto found = records.find(package.name);
    const CondaRecord old = found == records.end() ? CondaRecord{} : found->second;
    if (old.version != package.version || old.build != package.build ||
        (moves && includes(package.needs, "python"))) {
      solution.changes.push_back(change_to(package, old.version, Scheme::conda));
    }
  }
  return solution;
}

std::vector<Strings> locked_conda_arguments(const CondaTransaction& transaction,
                                            const Solution& solution, bool exists) {
  const std::string program = transaction.tool.program.str();
  // The old version is removed first, since mamba would install a file beside it.
  Strings removal{program, "remove", "--yes", "--force", "--prefix", transaction.prefix.str()};
  append(removal, no_channel_arguments(transaction.tool));
  const size_t start = removal.size();
  for (const auto& change : solution.changes) {
    if (!change.from.empty()) {
      removal.push_back(change.name);
    }
  }
  Strings install{program,
                  exists ? "install" : "create",
                  "--yes",
                  "--prefix",
                  transaction.prefix.str(),
                  "--file",
                  fmt::format("{}/{}", k_scratch, k_package_list)};
  append(install, no_channel_arguments(transaction.tool));
  if (!exists && !transaction.tool.is_mamba) {
    install.emplace_back("--no-default-packages");
  }
  return removal.size() > start ? std::vector{removal, install} : std::vector<Strings>{install};
}

std::vector<Command> locked_conda_commands(const CondaTransaction& transaction,
                                           const Solution& solution, bool exists,
                                           const std::vector<LockedPackage>& packages,
                                           const User& user, const Services& services) {
  Strings list{"@EXPLICIT"};
  const std::vector<LockedPackage> ordered = in_order_of_need(packages);
  const std::vector<Path> paths = stage(ordered, place_in_channel, user, services);
  for (size_t i = 0; i < paths.size(); ++i) {
    // micromamba warns of each file that has no hash. Older tools would read this one as an MD5.
    list.push_back(fetch::file_url(paths[i]) +
                   (transaction.tool.bootstrap ? "#" + ordered[i].file.sha256.hex() : ""));
  }
  // The usual cache could hold another file of the same name, and would keep these addresses.
  const Path cache = services.tools.staging(user);
  std::vector<Command> commands;
  for (const auto& arguments : locked_conda_arguments(transaction, solution, exists)) {
    commands.push_back(conda_tool_command(transaction, arguments, list, user, services.tools));
    commands.back().environment["CONDA_PKGS_DIRS"] = cache.str();
  }
  return commands;
}

Path make_trial_environment(const CondaTransaction& transaction, const LockedSet& set,
                            const User& user, const Services& services) {
  services.events(Notice{"making a trial environment for pip to solve in"});
  services.downloader.fetch(files_of(set.packages));
  CondaTransaction trial = for_trial(transaction, user, services);
  trial.prefix = services.tools.staging(user) / "environment";
  Command command = locked_conda_commands(trial, {}, false, set.packages, user, services).back();
  command.environment["CONDA_REGISTER_ENVS"] = "false";
  command.environment["HOME"] = trial.prefix.parent().str();
  const CommandResult result = services.tools.probe(command, user);
  services.events(Trace{result.out + result.err});
  if (!result.ok()) {
    throw failure_of(transaction.tool.program.name(), result);
  }
  return trial.prefix;
}

bool needs_micromamba(const Lock& lock) {
  return std::ranges::any_of(lock.sets,
                             [](const auto& each) { return each.second.manager == "conda"; });
}

}  // namespace provision
