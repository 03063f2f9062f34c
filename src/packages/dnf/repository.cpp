#include <fmt/core.h>

#include "engine/keys.hpp"
#include "packages/system/package.hpp"
#include "packages/system/repository_goal.hpp"

namespace provision {

Goals rpm_repository_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  refuse_apt_keys(keys, {"suite", "components", "components_of", "architectures", "pin", "refresh"},
                  setting.machine);
  const std::string& name = keys["name"].text;
  if (name == "main") {
    throw Error("dnf and yum keep the name 'main' for themselves", "choose another name",
                keys["name"].position);
  }
  const Path definition = Path("/etc/yum.repos.d") / (name + ".repo");
  const Path keyring = Path("/etc/pki/rpm-gpg") / ("provision-" + name + ".asc");
  auto goal = std::make_unique<RepositoryGoal>("repository " + name, setting.machine.self);
  if (resource.is_absent()) {
    goal->add(RemovePath{definition});
    goal->add(RemovePath{keyring});
    return only(std::move(goal));
  }

  goal->trust(signing_key_of(resource, keyring, KeyForm::armoured));
  goal->replaces = keys["replaces"].texts();
  // A comma would start a second address.
  const std::string text =
      fmt::format("{0}[{1}]\nname={1}\nbaseurl={2}\nenabled=1\ngpgcheck=1\ngpgkey=file://{3}\n",
                  k_written_by, name, replace_all(keys["url"].text, ",", "%2C"), keyring.str());
  goal->add(WriteFile{definition, text, attributes_of(keys)});
  return only(std::move(goal));
}

}  // namespace provision
