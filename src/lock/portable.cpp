#include "lock/portable.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "lock/fit.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/spec.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/transaction.hpp"
#include "packages/pip/requirement.hpp"
#include "packages/pip/wheel_tags.hpp"
#include "packages/uv/transaction.hpp"
#include "stack/constraints.hpp"
#include "stack/releases.hpp"

namespace provision::lock {
namespace {

constexpr const char* k_lock_for_here =
    "run `provision lock` here; or save `provision facts --json` here, and give that file to "
    "`provision lock --facts` on another machine";

std::string listed_glibc(const Facts& facts, const stack::Catalog& catalog) {
  return catalog.platform(facts)["glibc"].text;
}

// This reads what target_of() writes. A rolling system has no release.
Facts facts_in_name(const std::string& target) {
  Strings words = split_words(target);
  std::erase_if(words,
                [](const std::string& word) { return word == "container" || word == "wsl"; });
  if (words.empty()) {
    return {};
  }
  return {.family = words.front() == "windows" ? "windows" : "linux",
          .os = words.front(),
          .release = words.size() > 2 ? words[1] : "",
          .arch = words.back()};
}

bool is_at_least(const std::string& version, const std::string& least) {
  return !version.empty() && !least.empty() && stack::dotted(version) >= stack::dotted(least);
}

// The result is what the package needs and does not get, such as "glibc 2.28".
std::string lack_of(const LockedPackage& package, const Platform& platform,
                    const std::string& made_on) {
  if (const auto least = least_glibc_of(file_name_of(package))) {
    return is_at_least(platform.glibc, *least) ? "" : "glibc " + *least;
  }
  if (contains(file_name_of(package), "-musllinux_") && !platform.glibc.empty()) {
    return "musl";
  }
  for (const auto& need : package.needs) {
    const std::string name = name_in_dependency(need);
    // Earlier locks have only the name, so the glibc that they were solved for must stand in.
    if (need == "__glibc" && !is_at_least(platform.glibc, made_on)) {
      return made_on.empty() ? "a glibc that the lock does not name" : "up to glibc " + made_on;
    }
    if (name != "__glibc" && (name != "__cuda" || platform.cuda.empty())) {
      continue;
    }
    const std::string& version = name == "__glibc" ? platform.glibc : platform.cuda;
    if (version.empty() ||
        !CondaSpec::parse(need).matches(Version::parse(Scheme::conda, version), "0")) {
      return need.substr(2);
    }
  }
  return "";
}

// The result is empty if the stack's locked versions suit the cards and the driver.
Strings stack_objections(const Lock& lock, stack::Request request, const Facts& facts,
                         const stack::Catalog& catalog) {
  Strings reasons;
  request.is_for_lock = true;
  try {
    for (const auto& choice : resolve_as_locked(request, facts, catalog, lock).choices) {
      if (choice.from == "system" && !choice.is_judged) {
        reasons.push_back(fmt::format("it has no system packages, and here {} {} takes some",
                                      choice.component, choice.version));
      }
    }
  } catch (const Error& error) {
    for (const auto& problem : error.problems()) {
      reasons.push_back(problem.message);
      append(reasons, problem.details);
    }
  }
  return reasons;
}

Strings objections_to(const std::string& target, const Lock& lock, const Machine& machine,
                      const stack::Request& request, const stack::Catalog& catalog) {
  const Facts made_for = facts_in_name(target);
  if (made_for.is_windows() || machine.facts.is_windows()) {
    return {"only Linux systems can share a section"};
  }
  if (made_for.arch != machine.facts.arch) {
    return {"it is for another processor"};
  }
  for (const auto& [step, set] : lock.sets) {
    if (!is_python_manager(set.manager)) {
      const auto driver = lock.stack.find("driver");
      const bool has_driver = driver != lock.stack.end() && driver->second.from == "system";
      return {fmt::format("it holds that system's packages, in {}{}", step,
                          has_driver ? "; `driver: {from: host}` keeps a driver out of it" : "")};
    }
  }
  const std::string unsuited =
      first_unsuited(lock, platform_for(machine, catalog), listed_glibc(made_for, catalog));
  return unsuited.empty() ? stack_objections(lock, request, machine.facts, catalog)
                          : Strings{unsuited};
}

bool makes_python(const Goals& goals, const Path& python) {
  return std::ranges::any_of(goals, [&](const auto& goal) {
    const auto packages = goal->wants().packages;
    return packages && packages->manager().environment(*packages) == prefix_of(python);
  });
}

void require_same_series(const LockedSet& set, const Path& python, const Machine& machine) {
  if (set.presupposes.empty()) {
    throw Error(fmt::format("the lock is for another system, and does not say which Python {} was",
                            machine.shown(python)),
                k_lock_for_here);
  }
  const std::string series =
      stack::first_numbers(version_of_python(machine.files(machine.actor_for(python)), python), 2);
  if (!includes(set.presupposes, "python" + series)) {
    throw Error(
        fmt::format("the lock was solved for {}, and here {} is {}", set.presupposes.front(),
                    machine.shown(python), series.empty() ? "missing" : "python" + series),
        "run `provision lock` here, or let a `venv` or a `conda_env` bring the Python");
  }
}

}  // namespace

Platform platform_for(const Machine& machine, const stack::Catalog& catalog) {
  const Facts& facts = machine.facts;
  Platform platform{stack::leading_version(facts.glibc)};
  if (platform.glibc.empty()) {
    platform.glibc = host::read_glibc(machine.files(machine.self), facts.arch);
  }
  if (platform.glibc.empty()) {
    platform.glibc = listed_glibc(facts, catalog);
  }
  for (const auto& row : catalog.rows("cuda")) {
    if (is_at_least(stack::leading_version(facts.installed_driver()), row["driver"].text) &&
        !is_at_least(platform.cuda, row["version"].text)) {
      platform.cuda = row["version"].text;
    }
  }
  return platform;
}

bool is_python_manager(std::string_view name) {
  return name == "conda" || name == "uv" || name == "pip";
}

std::string first_unsuited(const Lock& lock, const Platform& platform, const std::string& made_on) {
  for (const auto& entry : lock.sets) {
    for (const auto& package : entry.second.packages) {
      const std::string lack = lack_of(package, platform, made_on);
      if (lack.empty()) {
        continue;
      }
      const std::string glibc =
          platform.glibc.empty() ? "no known glibc" : "glibc " + platform.glibc;
      return fmt::format("{} {} needs {}, and the machine has {}", package.name, package.version,
                         lack,
                         lack.starts_with("cuda") ? "a driver for CUDA " + platform.cuda : glibc);
    }
  }
  return "";
}

const Lock& section_for(const LockFile& locks, const Machine& machine,
                        const stack::Request& request, const stack::Catalog& catalog) {
  if (const Lock* own = locks.find(machine.facts)) {
    return *own;
  }
  Problem problem{"the lock has no section for " + target_of(machine.facts),
                  "run `provision lock` on such a system, or with --root on its tree; for Python "
                  "parts alone, --facts with that machine's `provision facts --json` does too"};
  for (const auto& [target, lock] : locks.targets) {
    const Strings reasons = objections_to(target, lock, machine, request, catalog);
    if (reasons.empty()) {
      return lock;
    }
    problem.details.push_back(fmt::format("it has one for {}, which cannot serve:", target));
    for (const auto& reason : reasons) {
      problem.details.push_back("  " + reason);
    }
  }
  throw Error(problem);
}

void require_locked_pythons(const Lock& lock, const Goals& goals, const Machine& machine,
                            bool is_for_this_system) {
  for (const auto& goal : goals) {
    const auto packages = goal->wants().packages;
    if (!packages) {
      continue;
    }
    const auto set = lock.sets.find(goal->outline.id);
    const auto* venv = packages->get_if<VenvTransaction>();
    if (venv != nullptr && !venv->base) {
      throw Error(fmt::format("uv would download Python {}, which is not locked", venv->python),
                  "install that Python, or set `interpreter` to conda and lock again");
    }
    const auto* conda = packages->get_if<CondaTransaction>();
    if (conda != nullptr && conda->serves_venvs && set == lock.sets.end()) {
      throw Error(fmt::format("a virtual environment needs {} from conda-forge here, and the lock "
                              "does not have it",
                              conda->specs.front()),
                  "run `provision lock` again, where conda-forge can be reached");
    }
    const auto* pip = packages->get_if<PipTransaction>();
    if (pip != nullptr && !is_for_this_system && !machine.is_preview && set != lock.sets.end() &&
        !makes_python(goals, pip->python)) {
      require_same_series(set->second, pip->python, machine);
    }
  }
}

}  // namespace provision::lock
