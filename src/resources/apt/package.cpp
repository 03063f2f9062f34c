#include "resources/apt/package.hpp"

#include <fmt/core.h>

#include "base/version_range.hpp"
#include "fetch/url.hpp"
#include "resources/apt/apt_setup.hpp"
#include "resources/apt/apt_solver.hpp"
#include "resources/files/file_goal.hpp"
#include "resources/keys.hpp"

namespace provision::resources {
namespace {

using namespace recipe::shapes;

// Reads the name and version of a .deb into its request.
void identify(AptRequest& request, const Download& deb, const Context& context) {
  auto file = context.at_hand(deb);
  if (!file && context.depth == Depth::solve) {
    file = context.obtain(deb);
  }
  if (!file) {
    request.name = request.name.empty() ? fetch::display_name(deb.url) : request.name;
    return;
  }
  const CommandResult result = context.bench.probe(
      {{"dpkg-deb", "--field", context.bench.share(*file).str()}}, context.machine.self);
  if (!result.ok()) {
    throw failure_of("dpkg-deb", result,
                     "is " + fetch::display_name(deb.url) + " a Debian package?");
  }
  const std::string name = context.dpkg->canonical(fmt::format(
      "{}:{}", control_field(result.out, "Package"), control_field(result.out, "Architecture")));
  if (!request.name.empty() && context.dpkg->canonical(request.name) != name) {
    throw Error(fmt::format("{} holds the package {}, not {}", fetch::display_name(deb.url), name,
                            request.name),
                "correct `name`, or leave it out", request.position);
  }
  request.name = name;
  request.version = control_field(result.out, "Version");
}

// Why apt's answer now may not be its answer when the step's turn comes.
std::string doubt_about_apt(const Context& context) {
  if (context.depth != Depth::solve) {
    return "apt was not asked";
  }
  for (const auto& [path, file] : context.projection.files) {
    if (path.is_within(Path("/etc/apt")) && file.state.type != FileType::directory &&
        (!is_copied_for_apt(path) || (file.hash && !file.content))) {
      return path.str() + " changes first, and apt reads it";
    }
  }
  return context.projection.doubt_at(Path("/var/lib/dpkg/status"));
}

class PackageGoal final : public Goal {
 public:
  explicit PackageGoal(AptTransaction transaction) : m_transaction(std::move(transaction)) {}

  void absorb(const Goal& other) override {
    append(m_transaction.requests, dynamic_cast<const PackageGoal&>(other).m_transaction.requests);
  }

  void plan(Step& step, Context& context) const override {
    require_apt(context.machine);
    if (!context.dpkg) {
      context.dpkg = std::make_shared<DpkgDatabase>(context.machine.files(step.user));
    }
    AptTransaction transaction = m_transaction;
    Strings names;
    for (auto& request : transaction.requests) {
      if (request.deb) {
        identify(request, *request.deb, context);
      }
      names.push_back(request.name);
    }
    step.title =
        names.size() > 3
            ? fmt::format("packages {}, {} and {} more", names[0], names[1], names.size() - 2)
            : (names.size() > 1 ? "packages " : "package ") + join(names, ", ");
    const AptWork work = assess(transaction, *context.dpkg);
    for (const auto& [action, finding] : work.findings) {
      step.found(action, finding);
    }
    if (!step.changes()) {
      return;
    }

    step.needs_root = true;
    const Solution solution =
        work.needs_solver() ? solve(step, context, transaction, work) : Solution{};
    append(step.commands, work.mark_commands());
    judge_removals(step, solution, transaction, *context.dpkg);
    add_packages(step, {transaction, solution});
    if (work.needs_solver()) {
      const auto& user = context.machine.user;
      context.projection.unknown.push_back(
          {Path(), cause_of(step),
           user && !user->home.is_root() ? std::optional(user->home) : std::nullopt});
    }
  }

 private:
  static Solution solve(Step& step, Context& context, const AptTransaction& transaction,
                        const AptWork& work) {
    step.open_because = doubt_about_apt(context);
    for (const auto& request : work.install) {
      if (request.deb) {
        context.require_download(step, *request.deb);
      }
    }
    if (context.depth == Depth::solve && context.machine.facts.image &&
        !context.machine.self.is_root()) {
      step.open_because = "only root can run a tree's apt";
    } else if (context.depth == Depth::solve) {
      try {
        append(context.warnings, set_up_apt(context.files(step.user), context));
        context.events(Notice{"solving with apt"});
        AptAnswer answer = solve_apt(transaction, work, *context.dpkg, context);
        step.commands.push_back(std::move(answer.command));
        return answer.solution;
      } catch (const Error& error) {
        if (step.is_exact() || host::interrupted()) {
          throw;
        }
        step.notes.push_back(std::string("as things stand, ") + error.what());
      }
    }
    step.commands.push_back(open_apt_command(transaction, work));
    return {};
  }

  static void judge_removals(Step& step, const Solution& solution,
                             const AptTransaction& transaction, const DpkgDatabase& installed) {
    Strings unnamed;
    for (const auto& change : solution.changes) {
      const AptRequest* request = request_for(change.name, transaction, installed);
      if (change.removes() && (request == nullptr || !request->absent)) {
        unnamed.push_back(change.name);
      }
    }
    if (!unnamed.empty()) {
      step.destructive = true;
      step.notes.push_back("removes what the recipe does not name: " + join(unnamed, ", "));
    }
    if (transaction.options.purge) {
      step.destructive = true;
      step.notes.emplace_back("purging deletes configuration and data, with no backup");
    }
  }

  AptTransaction m_transaction;
};

std::vector<AptRequest> requests_of(const Resource& resource, const Setting& setting) {
  const Value& keys = resource.keys;
  AptRequest request{.version = keys["version"].text,
                     .hold = keys["hold"].flag(),
                     .absent = resource.is_absent(),
                     .allow_downgrade = keys["allow_downgrade"].flag() == true,
                     .only_upgrade = keys["only_upgrade"].flag() == true,
                     .position = resource.position};
  if (resource.is_absent() && !keys.has("name")) {
    throw Error("a package is removed by its name", "add 'name'");
  }
  if (!resource.is_absent() && (keys.has("file") || keys.has("url"))) {
    request.deb = download_of(resource, "file");
    request.name = keys["name"].text;
    return {request};
  }
  std::vector<AptRequest> requests;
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
    for (const auto& claim : setting.claimed) {
      if (matches_glob(package_claim(name.text), claim)) {
        requests.back().spared.push_back(claim.substr(package_claim("").size()));
      }
    }
  }
  return requests;
}

Goals package_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  for (const char* name : {"purge", "autoremove"}) {
    if (keys[name].flag() == true && !resource.is_absent()) {
      throw Error(fmt::format("`{}` goes with `state: absent`", name),
                  "add that, or remove this key", keys[name].key_position);
    }
  }
  const AptOptions options{keys["release"].text, keys["recommends"].flag(),
                           keys["start_services"].flag() != false, keys["purge"].flag() == true,
                           keys["autoremove"].flag() == true};
  const auto requests = requests_of(resource, setting);
  auto goal = std::make_unique<PackageGoal>(AptTransaction{requests, options});
  goal->outline.user = setting.machine.self;
  for (const auto& request : requests) {
    goal->claims.push_back(
        package_claim(request.name.empty() && request.deb ? request.deb->url : request.name));
  }
  goal->provides = goal->claims;
  goal->needs = {k_package_sources};
  goal->batch = fmt::format("apt {} {} {} {} {}", options.release,
                            options.recommends ? static_cast<int>(*options.recommends) : -1,
                            options.start_services, options.purge, options.autoremove);
  return only(std::move(goal));
}

// A last '-' would tell apt-get to remove it.
void check_name(const std::string& name) {
  if (!is_word(name, "+.-_:*?") || !is_word(name.substr(0, 1), "*?") || name.ends_with('-')) {
    throw Error(fmt::format("'{}' cannot be a package's name", name),
                contains(name, "=") ? "give the version under `version`"
                                    : "give several names as a list: [first, second]");
  }
}

}  // namespace

std::string package_claim(const std::string& name) {
  return "the package " + name;
}

void require_apt(const Machine& machine) {
  if (machine.facts.package_manager != "apt") {
    throw Error(fmt::format("this needs apt, and the target has {}",
                            machine.facts.package_manager.empty() ? "no package manager"
                                                                  : machine.facts.package_manager),
                "limit the resource with `when: {os: [debian, ubuntu]}`");
  }
}

Kind package_kind() {
  return {
      "package",
      "System packages.",
      record(
          {
              key("name", one_or_list(text(check_name)),
                  "A name, name:arch, or a list. To remove, also a glob."),
              key("version",
                  text([](const std::string& range) { VersionRange::parse(Scheme::deb, range); }),
                  "Exact, 1.2*, or a range such as \">= 1.2\"."),
              key("hold", flag(), "True holds it and false releases it."),
              key("file", text(), "A .deb beside the recipe."),
              key("url", url_shape(), "The address of a .deb; needs sha256."),
              key("sha256", sha256_shape(), "The hash of the .deb."),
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
}

}  // namespace provision::resources
