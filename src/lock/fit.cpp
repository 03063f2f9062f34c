#include "lock/fit.hpp"

#include <fmt/core.h>

#include <set>

#include "packages/conda/lock.hpp"
#include "packages/system/manager.hpp"
#include "stack/place.hpp"
#include "stack/served.hpp"
#include "util/redact.hpp"

namespace provision::lock {
namespace {

std::string describe(const std::map<std::string, Lock::Choice>& choices, const std::string& name) {
  const auto found = choices.find(name);
  return found == choices.end()
             ? "none"
             : std::string(trim(found->second.version + " from " + found->second.from));
}

// The stack adds such constraints to suit one machine. hold_own_frameworks() checks the recipe's.
bool bounds_a_framework(const std::string& line, const stack::Catalog& catalog) {
  const auto bounds = [&](const std::string& name) {
    return line.starts_with("(within " + name + "<") || line.starts_with("(within " + name + "==");
  };
  return std::ranges::any_of(catalog.frameworks(), [&](const stack::Framework& framework) {
    return std::ranges::any_of(framework.pip, bounds);
  });
}

// Pins the frameworks in the recipe's own pip resources to the releases that the lock has.
void hold_own_frameworks(std::vector<Resource>& resources, const Lock& lock,
                         const stack::Catalog& catalog) {
  for (auto& resource : resources) {
    for (const auto& spec :
         resource.kind == "pip" ? resource.keys["packages"].each() : std::vector<Value>{}) {
      const auto mention = stack::mention_in(spec, "pip", catalog);
      Strings versions;
      for (const auto& [id, set] : lock.sets) {
        const LockedPackage* package = mention ? set.find(mention->package) : nullptr;
        if (package != nullptr && set.manager == "pip" && includes(set.asks, spec.text)) {
          add_once(versions, package->version);
        }
      }
      if (mention && versions.size() == 1) {
        stack::add_constraint(resource, mention->package + "==" + versions.front());
      }
    }
  }
}

Strings without_bounds(Strings asks, const stack::Catalog& catalog) {
  std::erase_if(asks, [&](const std::string& line) { return bounds_a_framework(line, catalog); });
  return asks;
}

void compare_asks(const Strings& locked, const Strings& asked, Strings& differences) {
  for (const auto& line : asked) {
    if (!includes(locked, line)) {
      differences.push_back("only the recipe asks for " + line);
    }
  }
  for (const auto& line : locked) {
    if (!includes(asked, line)) {
      differences.push_back("only the lock was made for " + line);
    }
  }
}

void compare_files(const Lock& lock, const Wants& wants, Strings& differences) {
  for (const auto& file : wants.files) {
    auto locked = lock.file_at(file.url + "#" + file.sha256.hex());
    locked = locked ? locked : lock.file_at(file.url);
    const auto& tool = lock.bootstrap;
    const bool is_tool = tool && (tool->program.sha256 == file.sha256 ||
                                  (tool->runtime && tool->runtime->sha256 == file.sha256));
    if (is_locked(file) && !is_tool && (!locked || locked->sha256 != file.sha256)) {
      differences.push_back((locked ? "the lock has another hash for " : "the lock lacks ") +
                            file.url);
    }
  }
  for (const auto& url : wants.unhashed) {
    if (!lock.file_at(url)) {
      differences.push_back("the lock lacks " + url);
    }
  }
}

// A lock that took PyTorch from its own index keeps that, although PyPI may have the same build.
void keep_torch_index(Value& stack, const Lock& lock, const stack::Catalog& catalog) {
  const stack::Framework& torch = catalog.framework(stack::Packaging::indexes);
  if (!stack::has_key_for(torch, stack, catalog) || stack[torch.name].has("index")) {
    return;
  }
  for (const auto& row : catalog.rows("pytorch_indexes")) {
    const bool is_used = std::ranges::any_of(lock.sets, [&](const auto& set) {
      return set.second.find(torch.package()) != nullptr &&
             includes(set.second.asks, "(from " + row["url"].text + ")");
    });
    if (is_used) {
      Value words = stack[torch.name].type == Value::Type::map
                        ? stack[torch.name]
                        : Value::map_of({{"version", stack[torch.name]}});
      words.set("index", row["url"]);
      words.locate(stack.position);
      stack.set(torch.name, words);
    }
  }
}

// A lock that was made beside a working driver has none to install. Returns whether it has changed
// the stack.
bool keep_hosts_driver(Value& stack, const stack::Resolution& resolution, const Lock& lock) {
  const auto is_from = [](const std::map<std::string, Lock::Choice>& choices, const char* from) {
    return choices.contains("driver") && choices.at("driver").from == from;
  };
  if (stack.has("driver") || !is_from(lock.stack, "host") ||
      !is_from(choices_of(stack, resolution), "system")) {
    return false;
  }
  Value words = Value::map_of({{"from", Value::of("host")}});
  words.locate(stack.position);
  stack.set("driver", words);
  return true;
}

// The system's Python serves a virtual environment where it can, and then the locked one is spare.
void drop_spare_pythons(Lock& lock, const Goals& goals) {
  const auto is_planned = [&](const std::string& id) {
    return std::ranges::any_of(goals, [&](const auto& goal) { return goal->outline.id == id; });
  };
  size_t dropped = 0;
  for (const auto& goal : goals) {
    if (const std::string id = goal->outline.id + ":python";
        goal->outline.kind == "venv" && !is_planned(id)) {
      dropped += lock.sets.erase(id);
    }
  }
  if (dropped > 0 && !needs_micromamba(lock)) {
    lock.bootstrap.reset();
  }
}

// A later catalog may offer a toolkit or a library from a source that it prefers.
bool has_moved(const std::string& name, const Lock::Choice& locked, const Lock::Choice& now) {
  return (name == "cuda" || stack::is_library(name)) && locked.from != now.from;
}

}  // namespace

Strings asks_of(const Transaction& transaction) {
  const Strings lines = transaction.manager().requests(transaction);
  std::set<std::string> asks;
  for (const auto& line : lines) {
    asks.insert(hide_credentials(line));
  }
  return {asks.begin(), asks.end()};
}

std::map<std::string, Lock::Choice> choices_of(const Value& stack,
                                               const stack::Resolution& resolution) {
  std::map<std::string, Lock::Choice> choices;
  for (const auto& choice : resolution.choices) {
    if (choice.is_judged) {
      continue;
    }
    const Value& words = stack[choice.component];
    // A version that the host supplies is not recorded, since it differs between machines.
    choices[choice.component] = {words["version"].text_or(words.text),
                                 choice.from == "host" ? "" : choice.version, choice.from};
  }
  return choices;
}

bool is_locked(const Download& file) {
  return !file.url.starts_with("file:");
}

stack::Resolution resolve_as_locked(stack::Request& request, const Facts& facts,
                                    const stack::Catalog& catalog, const Lock& lock) {
  request.upgrades = catalog.components();
  keep_torch_index(request.stack, lock, catalog);
  hold_own_frameworks(request.resources, lock, catalog);
  stack::Resolution resolution = stack::resolve(request, facts, catalog);
  if (facts.has_driver && keep_hosts_driver(request.stack, resolution, lock)) {
    resolution = stack::resolve(request, facts, catalog);
  }
  for (const auto& name : catalog.components()) {
    const auto choices = choices_of(request.stack, resolution);
    const auto locked = lock.stack.find(name);
    const auto now = choices.find(name);
    if (locked == lock.stack.end() || now == choices.end() || locked->second.version.empty() ||
        locked->second.asked != now->second.asked ||
        (locked->second.version == now->second.version &&
         !has_moved(name, locked->second, now->second))) {
      continue;
    }
    Value words =
        request.stack[name].type == Value::Type::map ? request.stack[name] : Value::map_of({});
    if (has_moved(name, locked->second, now->second) && !words.has("from")) {
      words.set("from", Value::of(locked->second.from));
    }
    words.set("version", Value::of(locked->second.version));
    words.locate(request.stack.position);
    request.stack.set(name, words);
    try {
      resolution = stack::resolve(request, facts, catalog);
    } catch (const Error& error) {
      std::vector<Problem> problems{
          {fmt::format("the lock has {} {}, which cannot be used here", name,
                       locked->second.version),
           "name this machine's card in `stack.gpu`, and run `provision lock` again"}};
      append(problems, error.problems());
      throw Error(problems);
    }
  }
  return resolution;
}

Lock with_todays_steps(Lock lock, const Goals& goals) {
  drop_spare_pythons(lock, goals);
  std::map<std::string, LockedSet> renamed;
  for (const auto& goal : goals) {
    const auto packages = goal->wants().packages;
    if (!packages || packages->get_if<PackageTransaction>() == nullptr) {
      continue;
    }
    const auto same = std::ranges::find_if(lock.sets, [&](const auto& each) {
      return each.second.manager == packages->manager().name() &&
             each.second.asks == asks_of(*packages);
    });
    if (same != lock.sets.end()) {
      renamed[goal->outline.id] = lock.sets.extract(same).mapped();
    }
  }
  renamed.merge(lock.sets);
  lock.sets = std::move(renamed);
  return lock;
}

void require_fit(const Lock& lock, const std::map<std::string, Lock::Choice>& choices,
                 const Goals& goals, const stack::Catalog& catalog) {
  Strings differences;
  auto components = choices;
  components.insert(lock.stack.begin(), lock.stack.end());
  for (const auto& entry : components) {
    const std::string wanted = describe(choices, entry.first);
    if (const std::string locked = describe(lock.stack, entry.first); locked != wanted) {
      differences.push_back(fmt::format("{}: the recipe comes to {}, and the lock has {}",
                                        entry.first, wanted, locked));
    }
  }
  std::map<std::string, Strings> asked;
  for (const auto& goal : goals) {
    const Wants wants = goal->wants();
    compare_files(lock, wants, differences);
    if (wants.packages) {
      asked[goal->outline.id] = without_bounds(asks_of(*wants.packages), catalog);
    }
  }
  // A step is named after its first resource, so the requests are compared across all steps.
  Strings all_asked;
  Strings all_locked;
  std::map<std::string, Strings> locked;
  for (const auto& [id, set] : lock.sets) {
    append(all_locked, locked[id] = without_bounds(set.asks, catalog));
  }
  for (const auto& entry : asked) {
    append(all_asked, entry.second);
  }
  compare_asks(all_locked, all_asked, differences);
  if (differences.empty() && asked != locked) {
    differences.emplace_back("its packages are in other steps or environments now");
  }
  if (!differences.empty()) {
    throw Error(Problem{"the lock no longer fits the recipe",
                        "run `provision lock` again, with the same --set and --with",
                        {},
                        differences});
  }
}

Lock with_logins(Lock lock, const Goals& goals) {
  std::map<std::string, std::string, std::greater<>> origins;  // A longer prefix comes first.
  for (const auto& goal : goals) {
    const Wants wants = goal->wants();
    for (const auto& url : wants.origins) {
      const std::string origin = without_trailing_slashes(url);
      if (const std::string shown = without_login(hide_credentials(origin)); shown != origin) {
        origins[shown] = origin;
      }
    }
  }
  for (auto& entry : lock.sets) {
    for (auto& package : entry.second.packages) {
      std::string& url = package.file.url = without_login(package.file.url);
      const auto origin = std::ranges::find_if(
          origins, [&](const auto& each) { return url.starts_with(each.first + "/"); });
      url = origin == origins.end() ? url : origin->second + url.substr(origin->first.size());
    }
  }
  return lock;
}

}  // namespace provision::lock
