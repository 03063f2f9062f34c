#include "doctor/machine/examine.hpp"

#include <fmt/core.h>

#include "doctor/diagnose.hpp"
#include "doctor/machine/checks.hpp"

namespace provision::doctor {
namespace {

void note_limits(Context& context) {
  if (context.machine.facts.image) {
    context.note(context.running
                     ? "The tree's own /proc and /sys were read as those of a running machine. "
                       "CUDA was not started."
                     : "The tree has no /proc or /sys, so cards, loaded modules and the start of "
                       "CUDA were not examined.");
    context.note("No shell is run in a tree: of its variables, only plain assignments were read.");
  }
  if (context.running && !context.wants_gpu() && context.facts.wsl) {
    context.note(
        fmt::format("Windows lends WSL no NVIDIA driver, so CUDA's libraries were not judged. "
                    "If there is a card, {}.",
                    k_wsl_remedy));
  } else if (context.running && !context.wants_gpu()) {
    context.note(
        context.facts.container
            ? "This container has no GPU, so the driver and CUDA's libraries were not judged."
            : "There is no NVIDIA card, so the driver and CUDA's libraries were not judged.");
  }
}

void add_trial(Context& context, const Trial& trial) {
  const Strings usual_without_card{"libcuda-missing", "driver-not-loaded", "no-devices-found",
                                   "cuinit-no-device-100", "cuinit-unknown-999"};
  const auto findings = diagnose(trial.failure, context.catalog).findings;
  const bool is_explained = !context.result.diagnosis.findings.empty();
  for (const auto& finding : findings) {
    // These findings are general, so a more exact one from the files replaces them.
    const bool is_general = includes(usual_without_card, finding.id);
    if (!is_general || context.has_found(finding.id) || (context.wants_gpu() && !is_explained)) {
      context.found({finding.id, finding.evidence});
    }
  }
  if (findings.empty() && context.has_card && !is_explained) {
    context.found(
        {"cuinit-unknown-999",
         split_lines(trial.failure),
         has_windows_driver(context.facts)
             ? "Look at the card in Windows's Device Manager, and restart. `provision verify` "
               "shows each step."
             : "Look for NVRM lines in `dmesg`, and reboot. `provision verify` shows each step.",
         {},
         "CUDA does not start, and the machine's files show no reason."});
  }
}

using Check = void (*)(Context&);

void attempt(Context& context, Check check, const char* what) {
  try {
    check(context);
  } catch (const Error& error) {
    context.note(fmt::format("Not all of {} could be examined: {}", what, error.what()));
  }
}

}  // namespace

Examination examine(const Subject& subject) {
  Context context(subject);
  note_limits(context);
  const bool on_linux = !context.facts.is_windows();
  if (on_linux) {
    attempt(context, check_kernel_module, "the kernel module");
  }
  attempt(context, check_wsl, "WSL");
  attempt(context, check_driver, "the driver");
  attempt(context, check_card_count, "the PCI bus");
  if (subject.trial && !subject.trial->passed) {
    add_trial(context, *subject.trial);
  }
  attempt(context, check_cards, "the cards");
  if (on_linux) {
    attempt(context, check_package_managers, "the package manager");
    attempt(context, check_libraries, "the libraries");
    attempt(context, check_compilers, "the compilers");
  } else {
    attempt(context, check_dlls, "the DLLs");
  }
  attempt(context, check_python_packages, "Python's packages");
  attempt(context, check_jupyter, "Jupyter's kernels");
  attempt(context, check_recipe, "the recipe");
  attempt(context, take_inventories, "what is installed");

  rank(context.result.diagnosis.findings, context.catalog);
  std::erase_if(context.result.auto_fixes,
                [&](const AutoFix& auto_fix) { return !context.has_found(auto_fix.finding); });
  return context.result;
}

}  // namespace provision::doctor
