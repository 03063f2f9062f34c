#include "lock/lock_file.hpp"

#include <fmt/core.h>

#include <set>

#include "engine/keys.hpp"
#include "recipe/yaml.hpp"
#include "util/redact.hpp"

namespace provision::lock {
namespace {

using namespace recipe::shapes;
using recipe::Shape;

constexpr uint64_t k_format_version = 1;

// These words are checked because they become arguments of the package managers.
Shape token() {
  return text([](const std::string& word) {
    if (!is_word(word, "+._:~!^-") || word.starts_with('-')) {
      throw Error(fmt::format("'{}' cannot be part of a package's name", word),
                  "run `provision lock` again");
    }
  });
}

Shape file_shape(const std::vector<Shape>& more = {}) {
  Shape shape = record({required("url", url_shape(), "Its address."),
                        key("link", token(), "Its name on the page at that address."),
                        required("sha256", sha256_shape(), "Its hash."),
                        key("size", word("a size", ""), "In bytes.")});
  shape.parts.add(more);
  return shape;
}

Shape lock_shape() {
  const Shape package = file_shape(
      {required("name", token(), "Its name."), required("version", token(), "Its version."),
       key("build", token(), "conda's build."), key("needs", list(text()), "Names.")});
  const Shape set = record({required("manager", token(), "Who installs it."),
                            key("asks", list(text()), "What the recipe asked for."),
                            key("presupposes", list(token()), "What the system had already."),
                            key("removes", list(token()), "What has to go."),
                            key("direct", list(text()), "What comes from a commit or a folder."),
                            key("packages", list(package), "What is installed.")});
  const Shape component = record({key("asked", text(), "The recipe's range."),
                                  key("version", text(), "The version that was chosen."),
                                  key("from", text(), "Its source.")});
  const Shape target =
      record({key("stack", map(component), "By component."),
              key("micromamba", list(file_shape()), "The program, then its runtime."),
              key("files", list(file_shape()), "Archives, installers and keys."),
              key("steps", map(set), "By the step's id.")});
  return record({required("format_version", number(), "Of this file."),
                 required("targets", map(target), "By system.")});
}

Value word_or_null(const std::string& word) {
  return word.empty() ? Value{} : Value::of(word);
}

Value sorted_or_null(const Strings& words) {
  const std::set<std::string> sorted(words.begin(), words.end());
  return words.empty() ? Value{} : Value::list_of(Strings(sorted.begin(), sorted.end()));
}

void add(Value& items, Value item) {
  items.type = Value::Type::list;
  items.items.push_back(std::move(item));
}

void add(Value& entries, const std::string& name, Value item) {
  entries.type = Value::Type::map;
  entries.set(name, std::move(item));
}

Value value_of(const Download& file, Value keys = Value::map_of({})) {
  keys.set("url", Value::of(hide_credentials(file.url)));
  keys.set("link", word_or_null(file.link));
  keys.set("sha256", Value::of(file.sha256.hex()));
  keys.set("size", word_or_null(file.size ? std::to_string(*file.size) : ""));
  return keys;
}

Value value_of(LockedSet set) {
  std::ranges::stable_sort(set.packages, {}, &LockedPackage::name);
  Value packages;
  for (const auto& package : set.packages) {
    add(packages,
        value_of(package.file, Value::map_of({{"name", Value::of(package.name)},
                                              {"version", Value::of(package.version)},
                                              {"build", word_or_null(package.build)},
                                              {"needs", sorted_or_null(package.needs)}})));
  }
  return Value::map_of({{"manager", Value::of(set.manager)},
                        {"asks", sorted_or_null(set.asks)},
                        {"presupposes", sorted_or_null(set.presupposes)},
                        {"removes", sorted_or_null(set.removes)},
                        {"direct", sorted_or_null(set.direct)},
                        {"packages", packages}});
}

Value value_of(const Lock& lock) {
  Value stack;
  for (const auto& [name, chosen] : lock.stack) {
    add(stack, name,
        Value::map_of({{"asked", word_or_null(chosen.asked)},
                       {"version", word_or_null(chosen.version)},
                       {"from", word_or_null(chosen.from)}}));
  }
  Value micromamba;
  if (lock.bootstrap) {
    add(micromamba, value_of(lock.bootstrap->program));
    if (lock.bootstrap->runtime) {
      add(micromamba, value_of(*lock.bootstrap->runtime));
    }
  }
  Value files;
  for (const auto& entry : lock.files) {
    add(files, value_of(entry.second));
  }
  Value steps = Value::map_of({});
  for (const auto& [id, set] : lock.sets) {
    add(steps, id, value_of(set));
  }
  return Value::map_of(
      {{"stack", stack}, {"micromamba", micromamba}, {"files", files}, {"steps", steps}});
}

Download download_of(const Value& keys) {
  return {keys["url"].text, Sha256::parse(keys["sha256"].text), parse_number(keys["size"].text),
          keys["link"].text};
}

Lock lock_of(const Value& keys) {
  Lock lock;
  for (const auto& each : keys["stack"].items) {
    lock.stack[each.key] = {each["asked"].text, each["version"].text, each["from"].text};
  }
  for (const auto& each : keys["micromamba"].items) {
    if (lock.bootstrap) {
      lock.bootstrap->runtime = download_of(each);
    } else {
      lock.bootstrap = {download_of(each)};
    }
  }
  for (const auto& each : keys["files"].items) {
    lock.files.emplace(each["url"].text, download_of(each));
  }
  for (const auto& step : keys["steps"].items) {
    LockedSet& set = lock.sets[step.key] = {
        step["manager"].text,    step["asks"].texts(),        {},
        step["removes"].texts(), step["presupposes"].texts(), step["direct"].texts()};
    for (const auto& each : step["packages"].items) {
      set.packages.push_back({each["name"].text, each["version"].text, each["build"].text,
                              download_of(each), each["needs"].texts()});
    }
  }
  return lock;
}

std::string system_of(const Facts& facts) {
  return join(split_words(fmt::format("{} {} {}", facts.os, facts.release, facts.arch)), " ");
}

}  // namespace

const Lock* LockFile::find(const Facts& facts) const {
  auto found = targets.find(target_of(facts));
  for (const char* form : {"", " container", " wsl"}) {
    found = found != targets.end() ? found : targets.find(system_of(facts) + form);
  }
  return found == targets.end() ? nullptr : &found->second;
}

std::string target_of(const Facts& facts) {
  return system_of(facts) + (facts.container ? " container" : "") + (facts.wsl ? " wsl" : "");
}

std::string write_lock_file(const LockFile& file) {
  Value targets = Value::map_of({});
  for (const auto& [name, lock] : file.targets) {
    targets.set(name, value_of(lock));
  }
  // The format comes last, so that a file that was cut short lacks it.
  return "# Written by `provision lock`. Run that again instead of editing this file.\n" +
         recipe::to_yaml(
             Value::map_of({{"targets", targets},
                            {"format_version", Value::of(std::to_string(k_format_version))}}));
}

LockFile read_lock_file(const std::string& name, std::string_view bytes) {
  Problems problems;
  Value value;
  problems.attempt({}, [&] { value = recipe::parse_yaml(name, bytes, problems); });
  const auto version = parse_number(value["format_version"].text);
  if (!version) {
    problems.add(name + " is no lock, or has been damaged or cut short",
                 "restore it, or delete it and run `provision lock`", {});
    problems.throw_if_any();
  }
  if (version > k_format_version) {
    throw Error(fmt::format("the lock {} has format {}, and this provision reads up to {}", name,
                            version.value_or(0), k_format_version),
                "use the provision that made it, or a newer one");
  }
  recipe::check_shape(value, lock_shape(), "the lock", problems);
  problems.throw_if_any();
  LockFile file;
  for (const auto& target : value["targets"].items) {
    file.targets[target.key] = lock_of(target);
  }
  return file;
}

}  // namespace provision::lock
