#include "packages/system/repository.hpp"

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "engine/keys.hpp"
#include "fetch/url.hpp"
#include "packages/apt/apply.hpp"
#include "packages/apt/sources.hpp"
#include "packages/system/base_system.hpp"
#include "packages/system/package.hpp"

namespace provision {
namespace {

class AptRepositoryGoal final : public RepositoryGoal {
 public:
  using RepositoryGoal::RepositoryGoal;

  Path list;
  Strings added_components;
  bool refresh = false;

  void plan(Step& step, Context& context) const override {
    require_package_manager(context.machine);
    RepositoryGoal::plan(step, context);
    if (!added_components.empty()) {
      plan_components(step, context);
    }
    if (key && context.depth == Depth::solve) {
      require_no_clash(read_sources(context.files(step.user)), list, !step.component.empty());
    }
    if (refresh && step.changes() &&
        (context.lock == nullptr || !context.tools.network().offline)) {
      const Strings update{"apt-get", "update"};
      step.commands.push_back(update);
      step.operations.emplace_back(apt_operation(update));
    }
  }

 private:
  void plan_components(Step& step, Context& context) const {
    if (context.machine.is_preview) {
      step.found(Action::create, "the distribution's sources lack " + join(added_components, ", "));
      step.open_because = "its lines repeat the machine's own sources";
      FilePlanner(step, context).want(WriteFile{list, std::string(k_written_by)});
      step.diffs.clear();
      return;
    }
    const ProjectedView files = context.files(step.user);
    auto sources = read_sources(files);
    std::erase_if(sources, [&](const AptSource& source) { return source.file == list; });
    const Facts& facts = context.machine.facts;
    const std::string lines = lines_adding(added_components, sources, facts,
                                           base_system(facts, context.catalog("derivatives")));
    if (!lines.empty()) {
      const auto mode = contains(lines, "@") ? std::optional(k_private_file_mode) : std::nullopt;
      FilePlanner(step, context).want(WriteFile{list, std::string(k_written_by) + lines, {mode}});
    } else if (files.read_start(list, k_written_by.size()) == k_written_by) {
      FilePlanner(step, context).want(RemovePath{list});
    }
  }
};

Strings sorted(Strings words) {
  std::ranges::sort(words);
  return words;
}

std::string source_line(const Value& keys, const Path& keyring) {
  const std::string suite = keys["suite"].text_or("/");
  if (suite.ends_with('/') == keys.has("components")) {
    throw Error(suite.ends_with('/') ? "a flat repository has no components"
                                     : "a suite needs its `components`",
                "give `suite` and `components`, or neither for a flat repository");
  }
  Strings words{"deb"};
  words.push_back(fmt::format("[{}signed-by={}]",
                              keys.has("architectures")
                                  ? "arch=" + join(sorted(keys["architectures"].texts()), ",") + " "
                                  : "",
                              keyring.str()));
  append(words, {keys["url"].text, suite});
  append(words, sorted(keys["components"].texts()));
  return std::string(k_written_by) + join(words, " ") + "\n";
}

std::string pin_of(const Value& keys) {
  const Value& pin = keys["pin"];
  const std::string source = pin.has("release")
                                 ? "release " + pin["release"].text
                                 : "origin \"" + fetch::host_of(keys["url"].text) + "\"";
  const auto record = [&](const Value& packages, const std::string& priority) {
    return fmt::format("Package: {}\nPin: {}\nPin-Priority: {}\n",
                       packages.is_set() ? join(packages.texts(), " ") : "*", source, priority);
  };
  // For each version, apt takes the first record that names its package.
  return std::string(k_written_by) +
         (pin.has("except") ? record(pin["except"], "500") + "\n" : "") +
         record(pin["packages"], pin["priority"].text_or(pin.text));
}

}  // namespace

Goals apt_repository_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  const std::string& name = keys["name"].text;
  const Path keyring = Path("/etc/apt/keyrings") / (name + ".gpg");
  const Path list = Path("/etc/apt/sources.list.d") / (name + ".list");
  const Path pin = Path("/etc/apt/preferences.d") / (name + ".pref");
  auto goal = std::make_unique<AptRepositoryGoal>("repository " + name, setting.machine.self);
  goal->refresh = keys["refresh"].flag() == true;
  if (resource.is_absent()) {
    for (const auto& path : {list, pin, keyring}) {
      goal->add(RemovePath{path});
    }
    return only(std::move(goal));
  }

  goal->list = list;
  goal->needs = {k_removed_sources};
  goal->replaces = keys["replaces"].texts();
  if (keys.has("components_of")) {
    goal->added_components = keys["components_of"].texts();
    goal->places = {list};
    goal->claims = {file_claim(list)};
    goal->provides = {k_package_sources};
    return only(std::move(goal));
  }
  goal->trust(signing_key_of(resource, keyring, KeyForm::binary));
  goal->add(WriteFile{list, source_line(keys, keyring), attributes_of(keys)});
  if (keys.has("pin")) {
    goal->add(WriteFile{pin, pin_of(keys)});
  } else if (setting.machine.files(setting.machine.self)
                 .read(pin)
                 .value_or("")
                 .starts_with(k_written_by)) {
    goal->add(RemovePath{pin});
  }
  return only(std::move(goal));
}

}  // namespace provision
