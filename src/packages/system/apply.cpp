#include "packages/system/apply.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/locked.hpp"
#include "engine/run/runs.hpp"
#include "packages/kinds.hpp"
#include "packages/system/driver_release.hpp"
#include "packages/system/manager.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package_goal.hpp"

namespace provision {
namespace {

std::optional<host::LockHolder> holder_of(const PackageLock& lock, const host::Files& files) {
  for (const auto& file : lock.files) {
    if (auto holder = files.lock_holder(Path(file))) {
      return holder;
    }
  }
  // The pid file outlives a killed process, so the process itself is looked for.
  const auto pid = parse_number(trim(lock.pid_file ? files.read(*lock.pid_file).value_or("") : ""));
  const std::string words =
      pid ? host::Files().read(Path(fmt::format("/proc/{}/cmdline", *pid))).value_or("") : "";
  if (!pid || words.empty()) {
    return std::nullopt;
  }
  return host::LockHolder{static_cast<int64_t>(*pid),
                          std::string(trim(join(split(words, '\0'), " ")))};
}

}  // namespace

void wait_for_lock(const PackageLock& lock, const Services& services,
                   std::chrono::seconds timeout) {
  const host::Files files(services.machine.root);
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string reported;
  while (const auto holder = holder_of(lock, files)) {
    const std::string who = describe(*holder);
    if (host::interrupted()) {
      throw Interrupted(
          fmt::format("interrupted while {}'s lock is still held by {}", lock.owner, who));
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      throw Error(fmt::format("{}'s lock is still held by {}", lock.owner, who),
                  "let it finish, or raise --lock-timeout; never delete the lock file");
    }
    if (std::exchange(reported, who) != who) {
      services.events(
          Notice{fmt::format("waiting for {}'s lock, which is held by {}", lock.owner, who)});
    }
    host::pause_for(std::chrono::milliseconds(200));
  }
}

LockedWork fetch_locked(const PackageTransaction& transaction, const PackageWork& work,
                        const PackageDatabase& installed, const Solution& shown, const Job& job) {
  const LockedSet* set = locked_set(job.step, job);
  if (set == nullptr) {
    return {};
  }
  LockedWork locked = locked_work(*set, transaction, work, installed);
  if (!locked.install.empty()) {
    job.require_shown(locked.solution.changes, shown, [](const PackageChange&) { return false; });
    job.fetch(locked.install);
  }
  return locked;
}

std::vector<PackageChange> versions_to_keep(const std::vector<PackageChange>& changes,
                                            const Job& job) {
  auto replaced = job.step.disturbs_gpus ? replaced_in(changes) : std::vector<PackageChange>{};
  std::erase_if(replaced, [&](const PackageChange& change) { return is_kept(change, job.state); });
  return replaced;
}

void keep_package_file(const std::string& name, const std::string& version, const Path& file,
                       const Job& job) {
  const host::Files files;
  const Sha256 hash = files.hash(file);
  job.journal.back_up(files, file, hash);
  const Path note = origin_file(name, version, job.state);
  files.make_folders(note.parent(), {.mode = k_private_folder_mode});
  files.write(note, hash.hex() + "\n", {.mode = k_private_file_mode});
}

void record_package_files(const PackageTransaction& transaction,
                          const std::vector<PackageChange>& changes,
                          const PackageDatabase& installed, const Job& job) {
  const host::Files files;
  for (const auto& change : changes) {
    const PackageRequest* request = request_for(change.name, transaction, installed);
    const Path note = origin_file(change.name, change.to, job.state);
    if (!change.removes() && request != nullptr && request->file) {
      // A note on the same file stays, since its address is more useful than one in the cache.
      if (!files.read(note).value_or("").starts_with(request->file->sha256.hex())) {
        files.make_folders(note.parent(), {.mode = k_private_folder_mode});
        files.write(note, origin_text(*request->file), {.mode = k_private_file_mode});
      }
    } else if (files.inspect(note).exists() && !is_kept({change.name, change.to}, job.state)) {
      files.remove(note);
    }
  }
}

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
                  .asked_for = request != nullptr || is_pinning_package(after.name, m_transaction)};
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
        m_before.traits().marks_automatic && !is_asked_for && (each.automatic || !each.unpacked);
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
