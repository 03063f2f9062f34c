// A line that serves as a file's name, and then a text that any package manager may have written.

#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/output.hpp"
#include "packages/apt/sources.hpp"
#include "packages/conda/damage.hpp"
#include "packages/dnf/output.hpp"
#include "packages/dnf/version_locks.hpp"
#include "packages/pip/dependencies.hpp"
#include "util/ini.hpp"

namespace provision::fuzz {
namespace {

MemoryFiles files_with(const std::string& name, std::string_view text) {
  MemoryFiles files;
  for (const char* path :
       {"/etc/apt/sources.list", "/etc/apt/sources.list.d/a.sources", "/var/lib/dpkg/status",
        "/var/lib/apt/extended_states", "/etc/dnf/dnf.conf", "/etc/dnf/plugins/versionlock.conf",
        "/etc/dnf/plugins/versionlock.list", "/etc/dnf/versionlock.toml",
        "/env/conda-meta/a-1-0.json", "/env/pyvenv.cfg",
        "/env/lib/python3.9/site-packages/a-1.dist-info/METADATA",
        "/env/lib/python3.9/site-packages/b.egg-info/PKG-INFO"}) {
    files.put(path, text);
  }
  if (is_file_name(name)) {
    files.put("/env/conda-meta/" + name, text);
    files.put("/env/lib/python3.9/site-packages/" + name + "/INSTALLER", text);
  }
  return files;
}

void check_output(std::string_view text) {
  parse_policies(text);
  parse_unmet_versions(text);
  parse_broken(text);
  parse_sizes(text);
  accepts([&] { conffiles_in(text); });
  accepts([&] { parse_addresses(text); });
  if (const auto changes = parsed([&] { return parse_simulation(text); })) {
    require(std::ranges::is_sorted(*changes, {}, &PackageChange::name), "changes are sorted");
  }
  parse_offers(text);
  parse_table(text);
  parse_dnf5_table(text);
  parse_ignored(text);
  is_solved({.out = std::string(text)});
}

void check_apt_files(const MemoryFiles& files) {
  const auto sources = read_sources(files);
  accepts([&] { require_no_clash(sources); });
  const Facts debian{.os = "debian", .codename = "bookworm"};
  accepts([&] { lines_adding({"contrib"}, sources, debian, debian); });
  const DpkgDatabase installed(files);
  const auto closure = installed.with_dependencies({"*"});
  for (const auto& name : closure) {
    require(installed.find(name) != nullptr, "what dpkg's packages need is among them");
  }
  std::ignore = installed.is_provided("a");
}

void check_dnf_files(const MemoryFiles& files, std::string_view text) {
  const std::string written = Ini(text).str();
  require(Ini(written).str() == written, "written settings read back");
  for (const bool dnf5 : {false, true}) {
    if (auto locks = parsed([&] { return VersionLocks(rpm_tool({.dnf5 = dnf5}), files); })) {
      locks->add("tool", "1.0-1");
      require(locks->has("tool"), "a lock that was added is there");
      locks->release([](const std::string& name) { return name == "tool"; });
      require(!locks->has("tool"), "a lock that was released is gone");
    }
  }
}

void check_python_files(const MemoryFiles& files) {
  const Path prefix("/env");
  const CondaRecords records = read_conda_records(files, prefix);
  conda_damage(files, prefix, records, needed_conda_packages(files, records, {"a"}).installed,
               false);
  const SitePackages site(files, {prefix / "bin/python3.9"}, {});
  const Facts facts;
  const Dependencies dependencies(site, facts);
  std::ignore = dependencies.unmet_outside(dependencies.closure_of({"a[x]"}).installed);
  std::ignore = site.meets(PipRequirement::parse("b>=1"));
  std::ignore = site.installed_by_conda();
}

void fuzz_packages(std::string_view input) {
  const std::string name = take_line(input);
  const MemoryFiles files = files_with(name, input);
  check_output(input);
  check_apt_files(files);
  check_dnf_files(files, input);
  check_python_files(files);
}

const Registration k_packages("packages", fuzz_packages);

}  // namespace
}  // namespace provision::fuzz
