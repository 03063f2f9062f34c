#include "lock/inventory.hpp"

#include <nlohmann/json.hpp>

#include "util/json_depth.hpp"
#include "util/redact.hpp"
#include "fetch/url.hpp"
#include "engine/plan/plan.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/pip/site_packages.hpp"

namespace provision::lock {
namespace {

using Json = nlohmann::json;

class Taker {
 public:
  Taker(const Lock* lock, const Services& services)
      : m_lock(lock), m_services(services), m_machine(services.machine) {}

  std::vector<Item> run(const Goals& goals) {
    if (!m_machine.facts.package_manager.empty()) {
      add_system();
    }
    for (const auto& goal : goals) {
      const Wants wants = goal->wants();
      const AnyTransaction* packages = wants.packages ? &*wants.packages : nullptr;
      if (const auto* conda = std::get_if<CondaTransaction>(packages)) {
        add_conda(conda->prefix, goal->outline.user);
        m_pythons[python_of(conda->prefix)].transaction.python = python_of(conda->prefix);
        m_pythons[python_of(conda->prefix)].user = goal->outline.user;
      } else if (const auto* pip = std::get_if<PipTransaction>(packages)) {
        Python& python = m_pythons[pip->python];
        python.transaction = {.python = pip->python,
                              .user_site = pip->user_site || python.transaction.user_site};
        python.user = goal->outline.user;
        python.steps.push_back(goal->outline.id);
      } else if (packages == nullptr && !goal->absent && goal->outline.kind != "image") {
        add_downloads(*goal, wants);
      }
    }
    for (const auto& entry : m_pythons) {
      add_pip(entry.second);
    }
    return m_items;
  }

 private:
  struct Python {
    PipTransaction transaction;
    User user;
    Strings steps;
  };

  void add(Item item, const Strings& steps, std::string_view manager) {
    for (const auto& step : m_lock != nullptr && item.sha256.empty() ? steps : Strings{}) {
      if (const auto found =
              m_lock->packages_for(step, manager, {{.name = item.name, .to = item.version}})) {
        item.sha256 = found->front().file.sha256.hex();
        item.hash_source = "lock";
      }
    }
    m_items.push_back(std::move(item));
  }

  // dpkg keeps no hash of a .deb, but apt's indexes have those that are still on offer.
  [[nodiscard]] std::map<std::string, std::string> indexed_hashes() const {
    std::map<std::string, std::string> hashes;
    const auto read = [&](const host::FileView& files, const Path& folder) {
      for (const auto& name : files.list(folder)) {
        const std::string index =
            name.ends_with("_Packages") ? files.read(folder / name).value_or("") : "";
        for (const auto paragraph : paragraphs_of(index)) {
          hashes[full_name(paragraph).append(" ").append(control_field(paragraph, "Version"))] =
              control_field(paragraph, "SHA256");
        }
      }
    };
    read(m_machine.files(m_machine.self), Path("/var/lib/apt/lists"));
    ToolEnvironment& tools = m_services.tools;
    read(host::Files(), tools.on_this_machine(tools.cache(m_machine.self, "apt")) /
                            m_services.state.path().name() / "lists");
    return hashes;
  }

  void add_system() {
    const Facts& facts = m_machine.facts;
    const auto installed = read_packages(m_services);
    const bool is_deb = installed->scheme() == Scheme::deb;
    auto hashes = is_deb ? indexed_hashes() : std::map<std::string, std::string>{};
    for (const InstalledPackage* package : installed->matching("*")) {
      Strings versions = package->older_versions;
      versions.push_back(package->version);
      const std::string name = package->name.substr(0, package->name.find(':'));
      for (const auto& version : package->unpacked ? versions : Strings{}) {
        const std::string key =
            std::string(name).append(":").append(package->architecture).append(" ").append(version);
        add({is_deb ? "deb" : "rpm",
             package->name,
             version,
             {{"arch", package->architecture}, {"distro", facts.os + "-" + facts.release}},
             hashes[key],
             "index"},
            {""}, facts.package_manager);
        m_items.back().name = name;
      }
    }
  }

  void add_conda(const Path& prefix, const User& user) {
    const host::FileView& files = m_machine.files(user);
    for (const auto& [name, record] : read_conda_records(files, prefix)) {
      const std::string text = files.read(record.file).value_or("");
      const auto json = parse_leniently<Json>(text);
      const auto field = [&](const char* key) {
        return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
      };
      // "CHANNEL/PLATFORM/FILE"
      const Strings parts = split(field("url"), '/');
      m_items.push_back({"conda",
                         name,
                         record.version,
                         {{"build", record.build},
                          {"channel", parts.size() > 2 ? parts[parts.size() - 3] : ""},
                          {"subdir", field("subdir")},
                          {"type", field("url").ends_with(".conda") ? "conda" : "tar.bz2"}},
                         field("sha256"),
                         "record",
                         prefix.str()});
    }
  }

  void add_pip(const Python& python) {
    const SitePackages site(m_machine.files(python.user), python.transaction, python.user);
    const auto of_conda = site.installed_by_conda();
    for (const auto& [name, version] : site.versions()) {
      if (!of_conda.contains(name) && !version.empty()) {
        add({.type = "pypi",
             .name = name,
             .version = version,
             .place = prefix_of(python.transaction.python).str()},
            python.steps, "pip");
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
  std::map<Path, Python> m_pythons;
  std::vector<Item> m_items;
};

}  // namespace

std::vector<Item> take_inventory(const Goals& goals, const Lock* lock, const Services& services) {
  return Taker(lock, services).run(goals);
}

}  // namespace provision::lock
