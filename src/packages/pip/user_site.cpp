#include "packages/pip/user_site.hpp"

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "packages/conda/tool.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

constexpr std::string_view k_order_file = "provision-environment-first.pth";
// Python runs this line at its start, once it has added both folders to its path.
constexpr const char* k_order_script =
    "# Written by provision. This environment's packages come before those of the user site.\n"
    "import site, sys; user = site.getusersitepackages(); "
    "user in sys.path and (sys.path.remove(user), sys.path.append(user))\n";

struct SiteFolders {
  Path own;
  Path users;
};

SiteFolders site_folders(const SitePackages& site, const User& user, const std::string& coming) {
  const Path prefix = prefix_of(site.python());
  if (coming.empty()) {
    const PipTransaction for_user{.python = site.python(), .user_site = true};
    return {site.site_folder(), SitePackages(site.files(), for_user, user).site_folder()};
  }
  if (prefix.is_windows()) {
    return {site.site_folder(), user.home / "AppData/Roaming/Python" /
                                    ("Python" + replace_all(coming, ".", "")) / "site-packages"};
  }
  const std::string below = fmt::format("lib/python{}/site-packages", coming);
  return {prefix / below, user.home / ".local" / below};
}

}  // namespace

void plan_for_user_site(Step& step, Context& context, const SitePackages& site,
                        const PackageNames& needed, const std::string& coming) {
  const Machine& machine = context.machine;
  const Path prefix = prefix_of(site.python());
  if (!machine.user || site.files().inspect(prefix / "pyvenv.cfg").exists()) {
    return;
  }
  const SiteFolders folders = site_folders(site, *machine.user, coming);
  const ProjectedView home = context.files(machine.actor_for(folders.users));
  const auto theirs = SitePackages(home, folders.users).versions();
  // The order of the system's Python is every user's, so it is not changed.
  const bool is_the_systems =
      prefix == Path("/usr") || prefix == Path("/usr/local") || prefix.is_root();
  const Path file = folders.own / k_order_file;
  bool is_wanted = site.files().inspect(file).exists();
  const bool may_be_hidden = step.changes() && !theirs.empty() && !is_the_systems;
  for (const auto& [name, version] : is_wanted ? std::map<std::string, std::string>{} : theirs) {
    if (!needed.contains(name) || (is_the_systems && version == site.version_of(name))) {
      continue;
    }
    const std::string fact = fmt::format("{} {} in {} hides this Python's {}", name, version,
                                         machine.shown(folders.users), site.version_of(name));
    if (is_the_systems && context.depth == Depth::solve) {
      throw Error(fact,
                  fmt::format("as {}, run: {}", machine.user->name,
                              command_line({site.python().str(), "-m", "pip", "uninstall", name})));
    }
    step.found(Action::change, fact);
    is_wanted = !is_the_systems;
  }
  if (is_wanted || may_be_hidden) {
    FilePlanner(step, context).want(WriteFile{file, std::string(k_order_script)});
  }
}

}  // namespace provision
