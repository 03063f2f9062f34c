#include "engine/run/variables.hpp"

#include "engine/run/intents.hpp"
#include "engine/windows_variables.hpp"

namespace provision {

void require_as_planned(const EditVariable& edit, const Step& step, const Machine& machine) {
  if (machine.registry().read(host::environment_key(edit.hive), edit.name) != edit.before) {
    throw Error(edit.title() + " has changed since the plan was made",
                "run this again, and read the new plan", step.position);
  }
}

void perform(const EditVariable& edit, const Job& job) {
  Projection none;
  const EditVariable now = worked_out(edit, job.machine, none);
  if (now.before == now.after) {
    return;
  }
  record_edit(now, job);
  // This check comes last, since writing the journal takes time and the registry has no lock.
  require_as_planned(job.step.is_exact() ? edit : now, job.step, job.machine);
  job.changed = true;
  host::write_registry(host::environment_key(now.hive), now.name, now.after);
  if (!host::broadcast_environment_change()) {
    job.events(Notice{"a program did not answer the news of " + now.title() +
                      "; if new terminals lack it, sign out and in again"});
  }
}

}  // namespace provision
