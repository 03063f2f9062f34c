#pragma once

#include <map>
#include <set>

#include "util/text.hpp"
#include "util/version.hpp"

namespace provision {

struct InstalledPackage {
  std::string name;  // It ends in ":arch" for a foreign architecture.
  std::string version;
  Strings older_versions;  // rpm keeps several kernels.
  bool installed = false;  // It is both unpacked and configured.
  bool unpacked = false;   // Some of its files are there.
  bool half_done = false;  // dpkg stopped in the middle of it.
  bool held = false;
  bool automatic = false;
  bool essential = false;
  std::string architecture;
  std::string provides;
  std::string needs;
  std::string recommends;
};

enum class Recommends { counted, left_out };

// A PackageDatabase lists what is installed, according to dpkg or rpm.
class PackageDatabase {
 public:
  PackageDatabase(const PackageDatabase&) = delete;
  PackageDatabase& operator=(const PackageDatabase&) = delete;
  virtual ~PackageDatabase() = default;

  struct Traits {
    Scheme scheme = Scheme::deb;
    std::string_view any_architecture;  // This is the architecture of what runs on all of them.
    bool marks_automatic = false;       // It records which packages came only as dependencies.
    bool needs_all_met = false;         // Its manager does nothing while any dependency is missing.
  };

  [[nodiscard]] const Traits& traits() const { return m_traits; }
  [[nodiscard]] Scheme scheme() const { return m_traits.scheme; }
  // "name:native" and "name" are one package.
  [[nodiscard]] std::string canonical(const std::string& name) const;
  [[nodiscard]] const InstalledPackage* find(const std::string& name) const;
  [[nodiscard]] bool is_provided(const std::string& name) const;
  [[nodiscard]] std::vector<const InstalledPackage*> matching(const std::string& glob) const;
  // Returns the packages that match, and the installed ones that they need, however indirectly.
  [[nodiscard]] std::set<std::string> with_dependencies(
      const Strings& globs, Recommends recommends = Recommends::counted) const;
  // Returns `names`, and the packages that are installed only for their sake.
  [[nodiscard]] std::set<std::string> brought_by(const Strings& names) const;
  // Returns a required package that is not installed, or "" if there is none.
  [[nodiscard]] std::string missing_dependency(const InstalledPackage& package) const;
  [[nodiscard]] bool provides(const InstalledPackage& package, const std::string& name) const {
    return includes(names_in(package.provides), name);
  }

 protected:
  explicit PackageDatabase(Traits traits) : m_traits(traits) {}

  std::string m_architecture;
  std::map<std::string, InstalledPackage> m_packages;

 private:
  using Providers = std::multimap<std::string, const InstalledPackage*>;

  [[nodiscard]] const Providers& providers() const;
  // One name from each list is enough to meet that need.
  [[nodiscard]] virtual std::vector<Strings> choices_in(std::string_view needs) const;
  // Returns only the choices that are unconditional and that name packages.
  [[nodiscard]] virtual std::vector<Strings> firm_choices_in(std::string_view needs) const {
    return choices_in(needs);
  }
  // Returns the names in a package's `provides`, `needs` or `recommends`.
  [[nodiscard]] virtual Strings names_in(std::string_view relations) const = 0;

  Traits m_traits;
  mutable Providers m_providers;  // It is filled on first use.
};

}  // namespace provision
