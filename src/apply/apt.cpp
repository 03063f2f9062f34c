#include "apply/apt.hpp"

#include <utility>

#include "apply/packages.hpp"
#include "resources/apt/apt_setup.hpp"
#include "resources/apt/apt_solver.hpp"
#include "resources/apt/dpkg_database.hpp"

namespace provision::apply {
namespace {

using namespace resources;

// While it lives, packages' scripts start no services. An earlier policy is put back afterwards,
// and so is one that a killed run left aside.
class ServicePolicy {
 public:
  ServicePolicy(host::Files files, bool forbid) : m_files(std::move(files)) {
    restore();
    if (forbid) {
      if (m_files.inspect(m_policy).exists()) {
        m_files.rename(m_policy, m_saved);
      }
      m_files.write(m_policy, k_script, {Mode{0755}});
    }
  }
  ServicePolicy(const ServicePolicy&) = delete;
  ServicePolicy& operator=(const ServicePolicy&) = delete;
  ~ServicePolicy() {
    Problems left_for_the_next_run;
    left_for_the_next_run.attempt({}, [&] { restore(); });
  }

 private:
  static constexpr std::string_view k_script =
      "#!/bin/sh\n# provision is installing packages.\nexit 101\n";

  void restore() const {
    if (m_files.read(m_policy) == k_script) {
      m_files.remove(m_policy);
    }
    if (m_files.inspect(m_saved).exists() && !m_files.inspect(m_policy).exists()) {
      m_files.rename(m_saved, m_policy);
    }
  }

  host::Files m_files;
  Path m_policy{"/usr/sbin/policy-rc.d"};
  Path m_saved{"/usr/sbin/policy-rc.d.provision-saved"};
};

void wait_for_locks(const Strings& locks, const Services& services, std::chrono::seconds timeout) {
  wait_for_lock({"dpkg", locks}, services, timeout);
}

}  // namespace

void wait_for_dpkg(const Services& services, std::chrono::seconds timeout) {
  wait_for_locks({"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock"}, services, timeout);
}

void run_apt(const Strings& arguments, const Job& job) {
  // Only newer apt-gets can wait, and only for some locks; and someone may slip in after a wait.
  constexpr int k_tries = 5;
  for (int tries = 1;; ++tries) {
    wait_for_dpkg(job, job.lock_timeout);
    if (includes(arguments, "update")) {
      wait_for_locks({"/var/lib/apt/lists/lock"}, job, job.lock_timeout);
    }
    const CommandResult result = job.run(apt_command(arguments, job.bench), false);
    if (result.ok()) {
      return;
    }
    const bool locked =
        contains(result.err, "Could not get lock") || contains(result.err, "locked by another");
    if (!locked || tries == k_tries) {
      throw failure_of(arguments.front(), result);
    }
  }
}

void perform_with_apt(const PackageTransaction& transaction, const Solution& shown,
                      const Job& job) {
  wait_for_dpkg(job, job.lock_timeout);
  const DpkgDatabase installed(job.files);
  PackageWork work = assess(transaction, installed);
  if (work.needs_solver()) {
    for (const auto& warning : set_up_apt(job.files, job)) {
      job.events(Notice{warning});
    }
    const PackageAnswer answer = solve_apt(transaction, work, installed, job);
    job.require_shown(answer.solution.changes, shown, [&](const PackageChange& change) {
      return is_asked_for(change, transaction, installed);
    });
    const ServicePolicy policy(job.files,
                               job.machine.facts.image || !transaction.options.start_services);
    run_apt(answer.command, job);
    work = answer.work;
  }
  for (const auto& command : mark_commands(work)) {
    run_apt(command, job);
  }
}

}  // namespace provision::apply
