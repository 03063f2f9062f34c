#include "lock/inventory.hpp"

#include "engine/plan/plan.hpp"
#include "fetch/url.hpp"
#include "packages/system/manager.hpp"
#include "util/redact.hpp"

namespace provision::lock {
namespace {

class InventoryTaker {
 public:
  InventoryTaker(const Lock* lock, const Services& services)
      : m_lock(lock), m_services(services), m_machine(services.machine) {}

  std::vector<InstalledItem> run(const Goals& goals) {
    if (!m_machine.facts.package_manager.empty()) {
      add_packages({system_manager(m_machine.facts), PackageTransaction{}}, m_machine.self, "");
    }
    for (const auto& goal : goals) {
      const Wants wants = goal->wants();
      if (wants.packages && wants.packages->get_if<PackageTransaction>() == nullptr) {
        add_packages(*wants.packages, goal->outline.user, goal->outline.id);
      } else if (!wants.packages && !goal->absent && goal->outline.kind != "image") {
        add_downloads(*goal, wants);
      }
    }
    return m_items;
  }

 private:
  // Several steps may install in one place, and each may know the hashes of other packages.
  void add_packages(const Transaction& transaction, const User& user, const std::string& step) {
    const PackageManager& manager = transaction.manager();
    for (auto& found : manager.installed(transaction, user, m_services)) {
      const PackageChange change{.name = found.name, .to = found.version};
      const auto [place, is_new] = m_places.emplace(
          Strings{found.type, found.name, found.version, found.place}, m_items.size());
      if (is_new) {
        found.name.resize(std::min(found.name.find(':'), found.name.size()));
        m_items.push_back(std::move(found));
      }
      InstalledItem& item = m_items[place->second];
      if (const auto locked = m_lock != nullptr && item.sha256.empty()
                                  ? m_lock->packages_for(step, manager.name(), {change})
                                  : std::nullopt) {
        item.sha256 = locked->front().file.sha256.hex();
        item.hash_source = "lock";
      }
    }
  }

  void add_downloads(const Goal& goal, Wants wants) {
    for (const auto& url :
         m_lock != nullptr && goal.outline.kind == "installer" ? wants.unhashed : Strings{}) {
      if (const auto file = m_lock->file_at(url)) {
        wants.files.push_back(*file);
      }
    }
    if (wants.files.empty() || look_at(goal, m_services).changes()) {
      return;
    }
    for (const auto& file : wants.files) {
      m_items.push_back(
          {"generic",
           fetch::display_name(file.url),
           "",
           {{"checksum", "sha256:" + file.sha256.hex()},
            {"download_url",
             file.url.starts_with("file:") ? "" : without_login(hide_credentials(file.url))}},
           file.sha256.hex(),
           "recipe",
           goal.places.empty() ? "" : goal.places.front().str()});
    }
  }

  const Lock* m_lock;
  const Services& m_services;
  const Machine& m_machine;
  std::map<Strings, size_t> m_places;  // Each value is an index in m_items.
  std::vector<InstalledItem> m_items;
};

}  // namespace

std::vector<InstalledItem> take_inventory(const Goals& goals, const Lock* lock,
                                          const Services& services) {
  return InventoryTaker(lock, services).run(goals);
}

}  // namespace provision::lock
