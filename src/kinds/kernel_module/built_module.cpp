#include <fmt/core.h>

#include "engine/commands.hpp"
#include "engine/files/file_planner.hpp"
#include "kinds/kernel_module/module_goals.hpp"

namespace provision {
namespace {

bool changes_kernel_or_driver(const Step& step) {
  return step.changes() &&
         (step.disturbs_gpus || std::ranges::any_of(step.packages(), [](const PackageChange& each) {
            return is_kernel_package(each.name) || contains(each.name, "dkms");
          }));
}

class BuiltModuleGoal final : public Goal {
 public:
  explicit BuiltModuleGoal(std::string module) : m_module(std::move(module)) {
    looks_again = true;
    needs = {k_kernels};
  }

  void plan(Step& step, Context& context) const override {
    const Facts& facts = context.machine.facts;
    if (facts.wsl || facts.container) {
      return;
    }
    const ProjectedView files = context.files(step.user);
    const std::string kernel =
        context.machine.is_preview ? facts.boot_kernel : host::boot_kernel(files, facts.kernel);
    step.open_because = context.projection.doubt_at(Path("/lib/modules"));
    remove_dangling(kernel, step, context);
    if (facts.kernel != kernel) {
      remove_dangling(facts.kernel, step, context);
    }

    const bool unsettled = std::ranges::any_of(context.earlier, changes_kernel_or_driver);
    if (kernel.empty() && !context.machine.is_preview && !unsettled) {
      context.warnings.push_back("no kernel is installed, so none has the module " + m_module);
      return;
    }
    const std::string fault = kernel.empty() ? "the kernel that will boot has no module " + m_module
                                             : module_fault(m_module, kernel, files, context);
    const bool usable = fault.empty();
    if (usable && !unsettled) {
      return;
    }
    step.found(Action::create, usable ? "an earlier step changes the kernel or the module" : fault);
    if (context.depth == Depth::solve && step.is_exact() && !usable && !kernel.empty()) {
      step.commands.push_back(dkms_command(require_buildable(files, m_module, kernel), kernel));
    } else {
      step.notes.emplace_back("DKMS builds it, unless the packages have done so");
    }
    if (facts.image) {
      step.notes.emplace_back(
          "the private key that DKMS makes to sign it is left out of the image");
    }
    step.needs_root = true;
    step.reversible = false;
    step.operations.emplace_back(module_build(m_module));
    context.projection.unknown.push_back({files.resolve(Path("/lib/modules")), cause_of(step)});
  }

 private:
  void remove_dangling(const std::string& kernel, Step& step, Context& context) const {
    if (kernel.empty()) {
      return;
    }
    const auto links = host::module_files(context.files(step.user), kernel, m_module).dangling;
    for (const auto& link : links) {
      step.found(Action::remove, link.str() + " leads nowhere");
      const Strings findings = step.findings;
      FilePlanner(step, context).want(RemovePath{link, RemovePath::Extent::link});
      step.findings = findings;
    }
    if (!links.empty()) {
      add_command(step, {"depmod", kernel});
    }
  }

  std::string m_module;
};

}  // namespace

std::string module_fault(const std::string& module, const std::string& kernel,
                         const host::FileView& files, const Services& services) {
  const host::ModuleFiles found = host::module_files(files, kernel, module);
  if (!found.usable()) {
    return fmt::format("kernel {} has no module {}", kernel, module);
  }
  const Machine& machine = services.machine;
  const std::string libraries =
      module == "nvidia" ? host::driver_library_version(files, machine.facts.arch) : "";
  if (libraries.empty() || machine.is_preview || (machine.is_tree() && !machine.self.is_root()) ||
      !files.follow(Path("/sbin/modinfo")).exists()) {
    return {};
  }
  std::string built;
  for (const auto& file : found.files) {
    built = module_field(file.str(), "version", services).value_or("");
    if (built.empty() || built == libraries) {
      return {};
    }
  }
  return fmt::format("kernel {} has module {} {}, and the libraries are {}", kernel, module, built,
                     libraries);
}

std::optional<std::string> module_field(const std::string& module, const std::string& field,
                                        const Services& services) {
  const Command ask{.arguments = {"/sbin/modinfo", "--field", field, module},
                    .time_limit = std::chrono::minutes(1)};
  const CommandResult result = services.tools.probe(ask, services.machine.self);
  return result.ok() ? std::optional(std::string(trim(result.out))) : std::nullopt;
}

std::unique_ptr<Goal> built_module_goal(const std::string& module) {
  return std::make_unique<BuiltModuleGoal>(module);
}

host::ModuleSource require_buildable(const host::FileView& files, const std::string& module,
                                     const std::string& kernel) {
  const auto source = host::module_source(files, module);
  if (!source) {
    throw Error(fmt::format("kernel {} has no module {}, and /usr/src has no DKMS source for it",
                            kernel, module),
                "install the module's package for this kernel, or its DKMS package");
  }
  if (!files.follow(Path("/lib/modules") / kernel / "build").exists()) {
    throw Error(
        fmt::format("DKMS cannot build {} without the headers of kernel {}", module, kernel),
        fmt::format("add the package linux-headers-{0} (apt) or kernel-devel-{0} (dnf, yum); "
                    "if it is no longer offered, upgrade the kernel",
                    kernel));
  }
  return *source;
}

// Without --force, DKMS trusts its record of a module whose file has gone.
Strings dkms_command(const host::ModuleSource& source, const std::string& kernel) {
  return {"dkms", "install", "--force", "-m", source.name, "-v", source.version, "-k", kernel};
}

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
