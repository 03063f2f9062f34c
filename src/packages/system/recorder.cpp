#include "packages/system/recorder.hpp"

#include <utility>

#include "packages/subjects.hpp"
#include "packages/system/manager.hpp"

namespace provision {

namespace {

InstalledPackage package_in(const PackageDatabase& database, const std::string& name) {
  const InstalledPackage* found = database.find(name);
  return found != nullptr ? *found : InstalledPackage{database.canonical(name)};
}

}  // namespace

void PackageRecorder::add(Effects& effects, const InstalledPackage& after) {
  const InstalledPackage before = package_in(m_before, after.name);
  const PackageRequest* request = request_for(after.name, m_transaction, m_before);
  const PackageRequest* leader = request != nullptr ? request : set_of(after.name, m_transaction);
  const auto add_one = [&](const Subject* subject, const std::string& from, const std::string& to) {
    Effect effect{.subject = subject,
                  .name = after.name,
                  .before = from,
                  .after = to,
                  .component = leader != nullptr ? leader->component : "",
                  .asked_for = request != nullptr};
    if (subject == subjects::k_package && request != nullptr && request->file) {
      effect.detail = request->file->sha256.hex();
    }
    if (std::exchange(m_recorded.emplace(effect.key(), from).first->second, to) != to) {
      effects.push_back(effect);
    }
  };
  add_one(subjects::k_package, before.unpacked ? before.version : "",
          after.unpacked ? after.version : "");
  add_one(subjects::k_hold, state_if(before.held), state_if(after.held));
  add_one(subjects::k_automatic, state_if(before.unpacked && before.automatic),
          state_if(after.unpacked && after.automatic));
}

void PackageRecorder::expect(const std::vector<PackageChange>& changes, const PackageWork& work) {
  std::map<std::string, InstalledPackage> expected;
  const auto package = [&](const std::string& name) -> InstalledPackage& {
    return expected.emplace(m_before.canonical(name), package_in(m_before, name)).first->second;
  };
  for (const auto& change : changes) {
    InstalledPackage& each = package(change.name);
    const bool is_asked_for = request_for(each.name, m_transaction, m_before) != nullptr;
    each.automatic =
        m_before.scheme() == Scheme::deb && !is_asked_for && (each.automatic || !each.unpacked);
    each.version = change.to;
    each.unpacked = !change.removes();
    each.held = false;
  }
  for (const auto& [names, mark, on] :
       {std::tuple{&work.hold, &InstalledPackage::held, true},
        std::tuple{&work.unhold, &InstalledPackage::held, false},
        std::tuple{&work.mark_automatic, &InstalledPackage::automatic, true},
        std::tuple{&work.mark_manual, &InstalledPackage::automatic, false}}) {
    for (const auto& name : *names) {
      package(name).*mark = on;
    }
  }
  Effects effects;
  for (const auto& entry : expected) {
    add(effects, entry.second);
  }
  record_intent_as_given(effects, m_job);
}

void PackageRecorder::settle() {
  const auto now = read_packages(m_job);
  Effects effects;
  for (const PackageDatabase* database : {&m_before, now.get()}) {
    for (const InstalledPackage* package : database->matching("*")) {
      add(effects, package_in(*now, package->name));
    }
  }
  record_intent_as_given(effects, m_job);
}

}  // namespace provision
