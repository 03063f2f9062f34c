#include "packages/pip/command.hpp"

#include <fmt/core.h>

namespace provision {
namespace {

constexpr std::string_view k_constraints = "pip-constraints.txt";
constexpr std::string_view k_hashes = "pip-hashes.txt";

Strings source_arguments(const PipTransaction& transaction, ToolEnvironment& tools) {
  Strings arguments = transaction.options;
  const auto is_in_reach = [&](const std::string& address) {
    return !tools.network().offline || address.starts_with("file:");
  };
  const std::string index = tools.reach(transaction.index.empty() ? k_pypi : transaction.index);
  if (!is_in_reach(index)) {
    arguments.emplace_back("--no-index");
  } else if (index != k_pypi || !transaction.index.empty()) {
    append(arguments, {"--index-url", index});
  }
  for (const auto& [flag, places] : {std::pair{"--extra-index-url", &transaction.extra_indexes},
                                     std::pair{"--find-links", &transaction.find_links}}) {
    for (const auto& place : *places) {
      if (const std::string address = tools.reach(place); is_in_reach(address)) {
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

std::string constraints_of(const PipTransaction& transaction, const SitePackages& site) {
  auto held = site.installed_by_conda();
  for (const auto& text : transaction.requirements) {
    // A pin that conda's version meets leaves that version held.
    if (const auto requirement = PipRequirement::parse(text); !site.meets(requirement)) {
      held.erase(requirement.name());
    }
  }
  Strings constraints = transaction.constraints;
  for (const auto& text : transaction.earlier_pins) {
    const auto pin = PipRequirement::parse(text);
    constraints.push_back(as_constraint(pin));
    // This step's index would give another build of the same release.
    if (const std::string version = site.version_of(pin.name());
        contains(version, "+") && site.meets(pin)) {
      held[pin.name()] = version;
    }
  }
  for (const auto& [name, version] : held) {
    if (is_python_version(version)) {
      constraints.push_back(fmt::format("{}=={}", name, version));
    }
  }
  return join(constraints, "\n");
}

}  // namespace

Strings pip_arguments(const PipTransaction& transaction, const Solution* solution,
                      ToolEnvironment& tools) {
  Strings arguments = installer_of(transaction)
                          .start(transaction.absent ? "uninstall" : "install", transaction.python);
  if (!transaction.absent) {
    append(arguments, source_arguments(transaction, tools));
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
    // For ==2.10.0, pip would keep 2.10.0+cu126.
    const char* sign = change.from.starts_with(change.to + "+") ? "===" : "==";
    arguments.push_back(change.removes() ? change.name : change.name + sign + change.to);
  }
  return arguments;
}

std::vector<Strings> solved_pip_arguments(PipTransaction transaction, const Solution& solution,
                                          ToolEnvironment& tools) {
  std::vector<Strings> commands;
  for (const bool removes : {true, false}) {
    Solution part = solution;
    std::erase_if(part.changes, [&](const auto& change) { return change.removes() != removes; });
    transaction.absent = removes;
    if (!part.changes.empty()) {
      commands.push_back(pip_arguments(transaction, &part, tools));
    }
  }
  return commands;
}

std::vector<Strings> forcing_pip_arguments(const PipTransaction& transaction,
                                           const Solution& solution, ToolEnvironment& tools) {
  std::vector<Strings> commands = solved_pip_arguments(transaction, solution, tools);
  if (!std::ranges::all_of(solution.changes, &PackageChange::removes)) {
    commands.back().emplace_back("--force-reinstall");
  }
  return commands;
}

std::string as_constraint(const PipRequirement& requirement) {
  return requirement.name() + join(requirement.specifiers(), ",") +
         (requirement.marker().empty() ? "" : " ; " + requirement.marker());
}

Command pip_command(Strings arguments, const PipTransaction& transaction, const SitePackages& site,
                    const User& user, const Services& services, Sources sources) {
  write_pip_files(transaction, site, user, services.tools);
  return installer_of(transaction)
      .command(std::move(arguments), transaction, sources, user, services);
}

void write_pip_files(const PipTransaction& transaction, const SitePackages& site, const User& user,
                     ToolEnvironment& tools) {
  tools.put(user, k_constraints, constraints_of(transaction, site));
  if (!transaction.hashes.empty()) {
    tools.put(user, k_hashes, hashed_requirements(transaction));
  }
}

}  // namespace provision
