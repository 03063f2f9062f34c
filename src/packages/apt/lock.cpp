#include "packages/apt/lock.hpp"

#include <fmt/core.h>

#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/output.hpp"
#include "packages/apt/setup.hpp"
#include "packages/apt/solver.hpp"

namespace provision {
namespace {

std::string ask(const Strings& arguments, const Context& context) {
  const CommandResult result =
      context.tools.probe(apt_command(arguments, context.tools), context.machine.self);
  if (!result.ok()) {
    throw failure_of(arguments.front(), without_progress(result));
  }
  return result.out;
}

// Takes the packages that are `gone` out of the projected status, and adds those in `added`.
void project_status(const std::set<std::string>& gone, const std::string& added, Context& context) {
  const ProjectedView files = context.files(context.machine.self);
  const std::string old = files.read(k_dpkg_status).value_or("");
  std::map<std::string, std::string> paragraphs;
  for (const auto paragraph : paragraphs_of(old)) {
    const std::string name = context.packages->canonical(full_name(paragraph));
    if (!gone.contains(name)) {
      paragraphs[name] = paragraph;
    }
  }
  for (const auto paragraph : paragraphs_of(added)) {
    paragraphs[context.packages->canonical(full_name(paragraph))] =
        std::string(paragraph) + "\nStatus: install ok installed";
  }
  std::string status;
  for (const auto& entry : paragraphs) {
    status += entry.second + "\n\n";
  }
  context.projection.files[files.resolve(k_dpkg_status)] = {
      {FileType::regular, k_file_mode}, status, Sha256::of(status)};
}

}  // namespace

LockedSet lock_with_apt(const PackageTransaction& transaction, const std::set<std::string>& brought,
                        Context& context) {
  const ProjectedView files = context.files(context.machine.self);
  if (!context.projection.files.contains(files.resolve(k_dpkg_status))) {
    project_status(brought, "", context);
  }
  const DpkgDatabase installed(files);
  const PackageWork work = assess(transaction, installed);
  LockedSet set{"apt"};
  if (work.install.empty() && !work.chooses_release) {
    return set;
  }
  append(context.warnings, set_up_apt(files, context, AptUse::locking));
  context.events(Notice{"solving with apt"});
  PackageAnswer answer = solve_apt(transaction, work, installed, context);
  append(answer.command, {"--print-uris", "-o", "Debug::NoLocking=true"});
  const auto offered = parse_addresses(ask(answer.command, context));

  Strings show = apt_program("apt-cache");
  show.emplace_back("show");
  std::string controls;
  for (const auto& change : answer.solution.changes) {
    const PackageRequest* request = request_for(change.name, transaction, installed);
    const auto found = std::ranges::find_if(offered, [&](const LockedPackage& each) {
      return installed.canonical(each.name) == change.name && each.version == change.to;
    });
    if (change.removes()) {
      set.removes.push_back(change.name);
    } else if (request != nullptr && request->file) {
      controls +=
          ask({"dpkg-deb", "--field", context.tools.share(context.obtain(*request->file)).str()},
              context) +
          "\n\n";
    } else if (found == offered.end()) {
      throw Error(fmt::format("apt's index gives no SHA-256 for {} {}", change.name, change.to),
                  "use a repository that publishes them");
    } else {
      LockedPackage& package = set.packages.emplace_back(*found);
      package.name = change.name;
      const Strings listed = past_mirror_list(package.file.url, files);
      package.file.url = context.tools.unreach(listed.empty() ? package.file.url : listed.front());
      show.push_back(change.name + "=" + change.to);
    }
  }
  controls += set.packages.empty() ? "" : ask(show, context);
  project_status({set.removes.begin(), set.removes.end()}, controls, context);
  return set;
}

std::string deb_name_of(const LockedPackage& package) {
  return replace_all(package.name, ":", "_") + ".deb";
}

Strings locked_apt_command(const Strings& files, const PackageOptions& options,
                           const PackageWork& work) {
  Strings command = apt_program("apt-get");
  append(command, {"install", "--yes", "--no-install-recommends", "--allow-downgrades",
                   "--allow-change-held-packages"});
  if (options.purge) {
    command.emplace_back("--purge");
  }
  append(command, files);
  for (const auto& name : work.remove) {
    command.push_back(name + "-");
  }
  return command;
}

}  // namespace provision
