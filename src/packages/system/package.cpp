#include "packages/system/package.hpp"

#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/keys.hpp"
#include "packages/kinds.hpp"
#include "packages/system/driver_release.hpp"
#include "packages/system/manager.hpp"
#include "util/version_range.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

constexpr const char* k_package_claim = "package";
constexpr const char* k_held_set_claim = "held set";

// Returns the keys of the claims of that type that have been made so far.
Strings claimed_with(const char* type, const Setting& setting) {
  Strings found;
  for (auto claim = setting.claimed.lower_bound({type});
       claim != setting.claimed.end() && claim->type == type; ++claim) {
    found.push_back(claim->key);
  }
  return found;
}

std::optional<DriverRelease> driver_release_of(const Value& keys) {
  if (!keys.is_set()) {
    return std::nullopt;
  }
  return DriverRelease{VersionRange::parse(Scheme::dotted, keys["version"].text),
                       keys["module"].texts(),
                       keys["libraries"].texts(),
                       keys["others"].texts(),
                       keys["pinning_package"].text,
                       keys["newest"].flag() == true,
                       keys.has("floor")
                           ? std::optional(Version::parse(Scheme::dotted, keys["floor"].text))
                           : std::nullopt};
}

std::vector<PackageRequest> requests_of(const Resource& resource, const Setting& setting) {
  const Value& keys = resource.keys;
  PackageRequest request{.version = keys["version"].text,
                         .hold = keys["hold"].flag(),
                         .absent = resource.is_absent(),
                         .set = keys["set"].texts(),
                         .never = keys["never"].texts(),
                         .module = keys["module"].text,
                         .held_sets = claimed_with(k_held_set_claim, setting),
                         .is_driver = keys["driver"].flag() == true,
                         .allow_downgrade = keys["allow_downgrade"].flag() == true,
                         .only_upgrade = keys["only_upgrade"].flag() == true,
                         .position = resource.position,
                         .component = resource.component,
                         .driver_release = driver_release_of(keys["driver_release"])};
  if (const Value* kernel = keys.find("for_kernel")) {
    request.for_kernel = {(*kernel)["release"].text, (*kernel)["package"].text};
  }
  if (resource.is_absent() && !keys.has("name")) {
    throw Error("a package is removed by its name", "add 'name'");
  }
  if (!resource.is_absent() && (keys.has("file") || keys.has("url"))) {
    request.file = download_of(resource, "file");
    request.name = keys["name"].text;
    return {request};
  }
  std::vector<PackageRequest> requests;
  for (const auto& name : keys["name"].each()) {
    requests.push_back(request);
    requests.back().name = name.text;
    requests.back().position = name.position;
    if (name.text.find_first_of("*?") == std::string::npos) {
      continue;
    }
    if (!resource.is_absent()) {
      throw Error("a glob can only remove packages", "name each package to install", name.position);
    }
    requests.back().spared = claimed_with(k_package_claim, setting);
    append(requests.back().spared, keys["keep"].texts());
  }
  return requests;
}

Goals package_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  for (const char* name : {"purge", "autoremove", "keep"}) {
    if (keys.has(name) && keys[name].flag() != false && !resource.is_absent()) {
      throw Error(fmt::format("`{}` goes with `state: absent`", name),
                  "add that, or remove this key", keys[name].key_position);
    }
  }
  if (keys.has("driver_release") && (resource.is_absent() || keys.has("file") || keys.has("url"))) {
    throw Error("`driver_release` is for a package that a repository installs", "remove this key",
                keys["driver_release"].key_position);
  }
  const Facts& facts = setting.machine.facts;
  const SystemPackageManager& manager = system_manager(facts);
  if (keys.has("module") && !facts.package_manager.empty() && !manager.has_module_streams(facts)) {
    throw Error("only dnf 4 can enable a module's stream for this",
                "remove `module`, or limit the resource with `when`", keys["module"].key_position);
  }
  refuse_apt_keys(keys, {"release", "purge"}, setting.machine);
  if (keys.has("version") && !setting.machine.is_preview) {
    Problems problems;
    problems.attempt(keys["version"].position,
                     [&] { VersionRange::parse(manager.scheme(), keys["version"].text); });
    problems.throw_if_any();
  }
  const PackageOptions options{keys["release"].text, keys["recommends"].flag(),
                               keys["start_services"].flag() != false, keys["purge"].flag() == true,
                               keys["autoremove"].flag() == true};
  const auto requests = requests_of(resource, setting);
  auto goal = manager.package_goal({requests, options});
  goal->outline.user = setting.machine.self;
  for (const auto& request : requests) {
    goal->claims.push_back(
        package_claim(request.name.empty() && request.file ? request.file->url : request.name));
  }
  for (const auto& glob : keys["hold"].flag() == true ? keys["set"].texts() : Strings{}) {
    goal->shared_claims.push_back({k_held_set_claim, glob, "the held set " + glob});
  }
  goal->provides = goal->claims;
  if (std::ranges::any_of(requests, [](const PackageRequest& request) {
        return is_kernel_package(request.name);
      })) {
    goal->provides.emplace_back(k_kernels);
  }
  goal->needs = {k_package_sources};
  goal->batch = fmt::format("packages {} {} {} {} {}", options.release,
                            options.recommends ? static_cast<int>(*options.recommends) : -1,
                            options.start_services, options.purge, options.autoremove);
  return only(std::move(goal));
}

// A trailing '-' would tell apt-get to remove the package.
void check_name(const std::string& name) {
  if (!is_word(name, "+.-_:*?") || !is_word(name.substr(0, 1), "*?") || name.ends_with('-')) {
    throw Error(fmt::format("'{}' cannot be a package's name", name),
                contains(name, "=") ? "give the version under `version`"
                                    : "give several names as a list: [first, second]");
  }
}

// Either scheme is accepted here, since the target is not known yet.
void check_range(const std::string& text) {
  try {
    VersionRange::parse(Scheme::deb, text);
  } catch (const Error&) {
    if (text.find_first_of("^_") == std::string::npos) {
      throw;
    }
    VersionRange::parse(Scheme::rpm, text);
  }
}

void check_module(const std::string& text) {
  const Strings parts = split(text, ':');
  if (parts.size() != 2 || !is_word(parts[0], "+._-") || !is_word(parts[1], "+._-") ||
      text.starts_with('-')) {
    throw Error(fmt::format("'{}' is not a module's stream", text),
                "give NAME:STREAM, such as nvidia-driver:570-dkms");
  }
}

}  // namespace

Claim package_claim(const std::string& name) {
  return {k_package_claim, name, "the package " + name};
}

void provide_package_sources(const Goals& goals) {
  for (const auto& goal : goals) {
    for (const Claims* claims : {&goal->claims, &goal->shared_claims}) {
      if (std::ranges::any_of(*claims, [](const Claim& claim) {
            return claim.type == k_path_claim && claim.key.starts_with("/etc/") &&
                   (apt_manager().reads(Path(claim.key)) || dnf_manager().reads(Path(claim.key)));
          })) {
        add_once(goal->provides, k_package_sources);
      }
    }
    if (std::ranges::any_of(goal->provides, [](const Claim& claim) {
          return claim.type == k_removed_path_claim &&
                 claim.key.starts_with("/etc/apt/sources.list.d/");
        })) {
      goal->provides.push_back(k_removed_sources);
    }
  }
}

void require_package_manager(const Machine& machine) {
  if (machine.facts.package_manager.empty()) {
    throw Error("this needs apt, dnf or yum, and the target has no package manager",
                "limit the resource with `when`");
  }
}

void refuse_apt_keys(const Value& keys, const Strings& names, const Machine& machine) {
  for (const auto& name : system_manager(machine.facts).takes_apt_keys() ? Strings{} : names) {
    if (keys.has(name) && keys[name].flag() != false) {
      throw Error(fmt::format("`{}` is for apt, and the target has {}", name,
                              machine.facts.package_manager),
                  "remove it, or limit the resource with `when: {os: [debian, ubuntu]}`",
                  keys[name].key_position);
    }
  }
}

Kind package_kind() {
  const recipe::Shape globs = one_or_list(word("a glob on packages", "+.-_:*?"));
  const recipe::Shape driver_release = record({
      required("version",
               text([](const std::string& range) { VersionRange::parse(Scheme::dotted, range); }),
               "The releases that serve, such as \">= 580.95.05\"."),
      key("module", globs, "Globs on the packages of the kernel module."),
      key("libraries", globs, "Globs on the packages of the libraries."),
      key("others", globs, "Globs on other packages that must be of the same release."),
      key("pinning_package", text(check_name), "It is installed with a release, if it is offered."),
      key("newest", flag(), "The installed release gives way to a newer one."),
      key("floor", text([](const std::string& floor) { Version::parse(Scheme::dotted, floor); }),
          "A release below this is taken only if no other can be."),
  });
  const recipe::Shape for_kernel = record({
      required("release", text(), "As `uname -r` gives it."),
      required("package", text(check_name), "The package that brings newer kernels."),
  });
  Kind kind{
      "package",
      "System packages.",
      record(
          {
              key("name", one_or_list(text(check_name)),
                  "A name, name:arch, or a list. To remove, also a glob."),
              key("version", text(check_range), "Exact, 1.2*, or a range such as \">= 1.2\"."),
              key("hold", flag(), "True holds it and false releases it."),
              key("set", globs, "Globs on the packages that are held and replaced with it."),
              key("never", globs, "Globs on what must not be installed with it."),
              key("keep", globs, "With state absent, globs on what a glob must leave."),
              key("driver", flag(), "True if changing it needs idle GPUs."),
              key("driver_release", driver_release, "Its version is the release of a driver."),
              key("for_kernel", for_kernel, "The one kernel that it is built for."),
              key("module", text(check_module), "dnf's NAME:STREAM, to enable first."),
              key("file", text(), "A .deb or .rpm beside the recipe."),
              key("url", url_shape(), "The address of a .deb or .rpm; needs sha256."),
              key("sha256", sha256_shape(), "The hash of that file."),
              key("release", word("a release", "./-"), "The suite to take it from."),
              key("recommends", flag(), "Whether recommended packages come too."),
              key("allow_downgrade", flag(), "Allows a lower version than is installed."),
              key("only_upgrade", flag(), "Leaves it absent if it is not installed."),
              key("start_services", flag(), "False keeps its services from starting."),
              key("purge", flag(), "With state absent, deletes its configuration too."),
              key("autoremove", flag(), "With state absent, removes what nothing needs any more."),
          },
          {one_of({"name", "file", "url"}), apart({"file", "url", "version"}),
           needs("url", "sha256")}),
      {"name", "file", "sha256"},
      package_goals};
  kind.overlap = Overlap::system;
  kind.only_on_linux = {{.hint = "use `installer`, or `conda_env`"}};
  return kind;
}

}  // namespace provision
