#include "packages/system/package_goal.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "fetch/url.hpp"
#include "packages/dnf/work.hpp"
#include "packages/kinds.hpp"
#include "packages/system/driver_release.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package.hpp"

namespace provision {
namespace {

std::string title_of(const PackageTransaction& transaction) {
  Strings names;
  for (const auto& request : transaction.requests) {
    names.push_back(request.name);
  }
  return names.size() > 3
             ? fmt::format("packages {}, {} and {} more", names[0], names[1], names.size() - 2)
             : (names.size() > 1 ? "packages " : "package ") + join(names, ", ");
}

bool changes_driver(const PackageTransaction& transaction, const PackageWork& work,
                    const Solution& solution, const PackageDatabase& installed) {
  Strings names = work.remove;
  for (const auto& request : work.install) {
    names.push_back(request.name);
  }
  for (const auto& change : solution.changes) {
    names.push_back(change.name);
  }
  // An open step does not know yet which packages another release changes.
  if (work.chooses_release && solution.changes.empty()) {
    return true;
  }
  Strings globs = driver_packages_of(transaction);
  for (auto& glob : globs) {
    glob = installed.canonical(glob);
  }
  return std::ranges::any_of(names, [&](const std::string& name) { return is_among(globs, name); });
}

// The notes say what the commands of an open step cannot show.
void note_sets(Step& step, const PackageTransaction& transaction, const PackageWork& work) {
  const auto note = [&](const char* words, const Strings& globs) {
    const std::string text = words + join(globs, ", ");
    if (!globs.empty() && !includes(step.notes, text)) {
      step.notes.push_back(text);
    }
  };
  if (step.is_exact() || work.install.empty()) {
    return;
  }
  for (const auto& request : transaction.requests) {
    note("holds all that match ", request.hold == true ? request.set : Strings{});
    note("never installs ", request.never);
  }
}

void judge_removals(Step& step, const Solution& solution, const PackageTransaction& transaction,
                    const PackageDatabase& installed) {
  Strings unnamed;
  for (const auto& change : solution.changes) {
    if (change.removes() && !is_asked_for(change, transaction, installed)) {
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

void name_packages(const PackageTransaction& transaction, Context& context) {
  Named& named = context.named;
  for (const auto& request : transaction.requests) {
    const std::string name = context.packages->canonical(request.name);
    named.add(subjects::k_package, {}, name);
    if (request.hold) {
      named.held.push_back(name);
      append(named.held, request.set);
    }
    if (!request.module.empty()) {
      named.paths.insert(stream_file(request.module));
    }
    if (!request.absent) {
      named.packages.push_back(name);
    }
  }
}

// A recipe and its stack may make the same request.
bool repeats(const PackageRequest& request, const std::vector<PackageRequest>& others) {
  return !request.absent && !request.file &&
         std::ranges::any_of(others, [&](const PackageRequest& other) {
           return !other.absent && other.name == request.name && other.version == request.version &&
                  other.hold == request.hold;
         });
}

bool is_removed_by(const std::vector<Path>& globs, const Path& path, const host::FileView& files) {
  return std::ranges::any_of(globs, [&](const Path& glob) {
    // /lib is a link to /usr/lib on most systems.
    const std::string wanted = files.resolve(glob).str();
    const std::string real = files.resolve(path).str();
    return matches_glob(wanted, real) || matches_glob(wanted + "/*", real);
  });
}

std::set<std::string> changed_until(const Step& step, const PackageWork& work,
                                    const Context& context) {
  std::set<std::string> changed(work.remove.begin(), work.remove.end());
  for (const auto& request : work.install) {
    changed.insert(request.name);
  }
  for (const auto steps : {context.earlier, std::span<const Step>(&step, 1)}) {
    for (const auto& each : steps) {
      for (const auto& change : each.packages()) {
        changed.insert(change.name);
      }
    }
  }
  return changed;
}

}  // namespace

std::vector<PackageRequest> requests_in(std::span<const Step> steps) {
  std::vector<PackageRequest> requests;
  for (const auto& step : steps) {
    for (const auto& operation : step.operations) {
      const auto* change = std::get_if<ChangePackages>(&operation);
      if (const auto* transaction =
              change != nullptr ? change->transaction.get_if<PackageTransaction>() : nullptr) {
        append(requests, transaction->requests);
      }
    }
  }
  return requests;
}

void PackageGoal::absorb(const Goal& other) {
  for (const auto& request : dynamic_cast<const PackageGoal&>(other).m_transaction.requests) {
    if (!repeats(request, m_transaction.requests)) {
      m_transaction.requests.push_back(request);
    }
  }
}

void PackageGoal::add_wants(Wants& wants) const {
  for (const auto& request : m_transaction.requests) {
    if (request.file) {
      wants.files.push_back(*request.file);
    }
  }
  if (!std::ranges::all_of(m_transaction.requests, &PackageRequest::absent)) {
    wants.packages.emplace(m_manager, m_transaction);
  }
}

PackageTransaction PackageGoal::named_transaction(Context& context) const {
  require_package_manager(context.machine);
  if (!context.packages) {
    context.packages = read_packages(context);
  }
  PackageTransaction transaction = m_transaction;
  for (auto& request : transaction.requests) {
    if (request.file) {
      name_file(request, *request.file, context);
    }
  }
  return transaction;
}

void PackageGoal::plan(Step& step, Context& context) const {
  PackageTransaction transaction = named_transaction(context);
  step.title = title_of(transaction);
  name_packages(transaction, context);
  const auto earlier = requests_in(context.earlier);
  std::erase_if(transaction.requests, [&](const auto& each) { return repeats(each, earlier); });
  settle_upgrade(transaction, step, context);
  const PackageWork work = work_for(transaction, context);
  plan_changes(step, context, transaction, work);
  if (m_removed && !context.machine.is_preview) {
    plan_reinstall(step, context, find_lost_files(step, context, transaction, work));
  }
}

// Only the solver can tell whether there is a newer release, so without it no upgrade is planned.
void PackageGoal::settle_upgrade(PackageTransaction& transaction, const Step& step,
                                 Context& context) const {
  const DriverRelease* wanted = wanted_release(transaction);
  if (wanted == nullptr || !wanted->newest) {
    return;
  }
  if (context.depth == Depth::solve && context.lock == nullptr) {
    Step trial = step;
    const PackageAnswer answer = solve(trial, context, transaction, work_for(transaction, context));
    if (!trial.is_exact() || changes_driver(transaction, {}, answer.solution, *context.packages)) {
      return;
    }
  }
  for (auto& request : transaction.requests) {
    if (request.driver_release) {
      request.driver_release->newest = false;
    }
  }
}

void PackageGoal::note_way_back(Step& step, const Solution& solution, bool has_asked,
                                Context& context) const {
  const std::vector<PackageChange> replaced = replaced_in(solution.changes);
  if (replaced.empty() || step.takes_back) {
    return;
  }
  const Strings lost = has_asked ? cannot_keep(replaced, context) : Strings{};
  if (lost.empty()) {
    step.notes.emplace_back("it keeps the packages that it replaces, so undo needs no repository");
  } else {
    context.warnings.push_back(
        "no copy can be kept of these, so the change of driver can be undone only while a "
        "repository offers them: " +
        join(lost, ", "));
  }
}

// Returns the packages that have lost files, except those that this or an earlier step changes.
PackageTransaction PackageGoal::find_lost_files(Step& step, const Context& context,
                                                const PackageTransaction& transaction,
                                                const PackageWork& work) const {
  // A sample of files is enough to notice a package whose files are all gone.
  constexpr size_t k_files_of_named = 256;
  constexpr size_t k_files_of_others = 6;
  const PackageDatabase& installed = *context.packages;
  const std::set<std::string> changed = changed_until(step, work, context);
  Strings names = packages_relied_on(transaction, installed);
  std::erase_if(names, [&](const std::string& name) { return changed.contains(name); });

  const host::FileView& files = context.machine.files(context.machine.self);
  PackageTransaction again{.options = {.start_services = transaction.options.start_services}};
  for (const auto& [name, paths] : names.empty() ? FileLists{} : files_of(names, context)) {
    if (paths.empty()) {
      continue;
    }
    const InstalledPackage& package = *installed.find(name);
    const PackageRequest* request = request_for(name, transaction, installed);
    const size_t most = request != nullptr ? k_files_of_named : k_files_of_others;
    const auto lost =
        first_lost(paths, context.machine.deep ? SIZE_MAX : most, files, [&](const Path& path) {
          return is_removed_by(m_removed.value_or(std::vector<Path>{}), path, files) ||
                 leaves_out(path, package, context);
        });
    if (!lost) {
      continue;
    }
    step.found(Action::change, fmt::format("{} has lost files, such as {}", name, lost->str()));
    const LockedSet* set = locked_set(step, context);
    const LockedPackage* locked = set != nullptr ? set->find(name) : nullptr;
    PackageRequest& added =
        again.requests.emplace_back(PackageRequest{.name = name, .version = package.version});
    if (locked != nullptr && locked->version == package.version) {
      added.file = locked->file;
    } else if (request != nullptr && request->file) {
      added.file = request->file;
    } else {
      added.file = former_file(name, package.version, context, context.depth);
    }
    step.disturbs_gpus =
        step.disturbs_gpus || changes_driver(transaction, {}, {{{name}}}, installed);
  }
  return again;
}

// The reinstall comes first, since the scripts of new packages may need the damaged ones.
void PackageGoal::plan_reinstall(Step& step, Context& context,
                                 const PackageTransaction& again) const {
  if (again.requests.empty()) {
    return;
  }
  for (const auto& request : again.requests) {
    if (request.file) {
      context.require_download(step, *request.file);
    }
  }
  const bool asks = context.depth == Depth::solve && obstacle(context.machine).empty();
  PackageAnswer answer = reinstall(again, asks, context);
  for (const auto& request : again.requests) {
    answer.solution.changes.push_back({request.name, request.version, request.version});
  }
  step.needs_root = true;
  step.download_bytes += answer.solution.download_bytes;
  step.commands.insert(step.commands.begin(), answer.command);
  step.operations.insert(step.operations.begin(),
                         ChangePackages{{m_manager, again}, answer.solution, true});
}

void PackageGoal::plan_changes(Step& step, Context& context, const PackageTransaction& transaction,
                               const PackageWork& work) const {
  for (const auto& [action, finding] : work.findings) {
    step.found(action, finding);
  }
  PackageAnswer answer{.work = work};
  const LockedSet* set = locked_set(step, context);
  const LockedWork locked =
      set != nullptr ? locked_work(*set, transaction, work, *context.packages) : LockedWork{};
  if (!locked.install.empty()) {
    add_locked(step, locked.install, locked.solution, context);
    answer = {locked.solution, locked_command(transaction, locked.work, context.machine.facts),
              locked.work};
  } else if (work.needs_solver()) {
    answer = solve(step, context, transaction, work);
  }
  if (!step.changes()) {
    return;
  }

  step.needs_root = true;
  if (!locked.install.empty() || work.needs_solver()) {
    if (!answer.command.empty()) {
      step.commands.push_back(answer.command);
    }
    const auto& user = context.machine.user;
    context.projection.unknown.push_back(
        {Path(), cause_of(step),
         user && !user->home.is_root() ? std::optional(user->home) : std::nullopt});
  }
  if (!answer.script.empty()) {
    step.notes.push_back("its script is: " + join(answer.script, "; "));
  }
  append(step.notes, answer.notes);
  show_marks(step, answer.work, context);
  judge_removals(step, answer.solution, transaction, *context.packages);
  step.disturbs_gpus = changes_driver(transaction, answer.work, answer.solution, *context.packages);
  if (step.disturbs_gpus) {
    note_way_back(step, answer.solution, locked.install.empty(), context);
  }
  note_sets(step, transaction, answer.work);
  add_packages(step, {{m_manager, transaction}, answer.solution});
}

// Reads the name and version of a package's file into its request.
void PackageGoal::name_file(PackageRequest& request, const Download& download,
                            const Context& context) const {
  const std::string shown_as = fetch::display_name(download.url);
  auto file = context.at_hand(download);
  if (!file && context.depth == Depth::solve) {
    file = context.obtain(download);
  }
  if (!file) {
    request.name = request.name.empty() ? shown_as : request.name;
    return;
  }
  const Identity identity = identify(context.tools.share(*file), shown_as, context);
  const std::string name = context.packages->canonical(identity.name);
  if (!request.name.empty() && context.packages->canonical(request.name) != name) {
    throw Error(fmt::format("{} holds the package {}, not {}", shown_as, name, request.name),
                "correct `name`, or leave it out", request.position);
  }
  request.name = name;
  request.version = identity.version;
}

// Says why the solver's answer may be different by the time that the step runs.
std::string PackageGoal::doubt(const Context& context) const {
  const Facts& facts = context.machine.facts;
  if (context.depth != Depth::solve) {
    return facts.package_manager + " was not asked";
  }
  for (const auto& [path, file] : context.projection.files) {
    if (file.state.type != FileType::directory && cannot_foresee(path, file, facts)) {
      return fmt::format("{} changes first, and {} reads it", path.str(), facts.package_manager);
    }
  }
  return context.projection.doubt_at(Path("/var/lib"));
}

PackageAnswer PackageGoal::solve(Step& step, Context& context,
                                 const PackageTransaction& transaction,
                                 const PackageWork& work) const {
  step.open_because = doubt(context);
  for (const auto& request : work.install) {
    if (request.file) {
      context.require_download(step, *request.file);
    }
  }
  if (context.depth != Depth::solve) {
    return guess(transaction, work, context);
  }
  if (const std::string why = obstacle(context.machine); !why.empty()) {
    step.open_because = why;
    return guess(transaction, work, context);
  }
  require_sound(context);
  try {
    return ask(transaction, work, context);
  } catch (const Error& error) {
    if (step.is_exact()) {
      throw;
    }
    step.notes.push_back(std::string("as things stand, ") + error.what());
  }
  return guess(transaction, work, context);
}

}  // namespace provision
