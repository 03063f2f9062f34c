
#include <fmt/core.h>

#include "engine/commands.hpp"
#include "kinds/kernel_module/module_goals.hpp"

namespace provision {
namespace {

// A parallel build buries its first errors, so those are picked out beside the log's end.
Strings telling_lines(const std::string& log) {
  constexpr size_t k_most = 8;
  const Strings lines = split_lines(log);
  const size_t tail = lines.size() - std::min(lines.size(), k_most);
  Strings telling;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i >= tail || (telling.size() < k_most && contains(lines[i], "error:"))) {
      telling.push_back(lines[i]);
    }
  }
  return telling;
}

void build_with_dkms(const OperationRecord& record, const Job& job) {
  const std::string& module = record.fields.at("name").front();
  const NewSigningKeys left_out_of_images(job);
  const std::string kernel = host::boot_kernel(job.files, job.machine.facts.kernel);
  if (kernel.empty() || module_fault(module, kernel, job.files, job).empty()) {
    return;
  }
  const auto source = require_buildable(job.files, module, kernel);
  const CommandResult result = job.run(system_command(dkms_command(source, kernel)));
  if (result.ok()) {
    return;
  }
  Problem problem =
      failure_of(fmt::format("building {} for kernel {}: dkms", module, kernel), result,
                 "an old module often cannot be built for a new kernel; choose a "
                 "newer module or an older kernel")
          .problems()
          .front();
  const Path log = Path("/var/lib/dkms") / source.name / source.version / "build/make.log";
  if (const auto text = job.files.read(log)) {
    problem.details.push_back(log.str() + " says:");
    append(problem.details, telling_lines(*text));
  }
  throw Error(problem);
}

}  // namespace

CustomOperation module_build(const std::string& module) {
  return {{"build_module", "", {{"name", {module}}}}, build_with_dkms};
}

}  // namespace provision
