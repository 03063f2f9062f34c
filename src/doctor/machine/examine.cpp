#include "doctor/machine/examine.hpp"

#include <fmt/core.h>

#include "doctor/diagnose.hpp"
#include "doctor/machine/checks.hpp"

namespace provision::doctor {
namespace {

void note_limits(Scene& scene) {
  if (scene.machine.facts.image) {
    scene.note(scene.running
                   ? "The tree's own /proc and /sys were read as those of a running machine. "
                     "CUDA was not started."
                   : "The tree has no /proc or /sys, so cards, loaded modules and the start of "
                     "CUDA were not examined.");
    scene.note("No shell is run in a tree: of its variables, only plain assignments were read.");
  }
  if (scene.running && !scene.wants_gpu() && scene.facts.wsl) {
    scene.note(
        fmt::format("Windows lends WSL no NVIDIA driver, so CUDA's libraries were not judged. "
                    "If there is a card, {}.",
                    k_wsl_remedy));
  } else if (scene.running && !scene.wants_gpu()) {
    scene.note(
        scene.facts.container
            ? "This container has no GPU, so the driver and CUDA's libraries were not judged."
            : "There is no NVIDIA card, so the driver and CUDA's libraries were not judged.");
  }
}

void add_trial(Scene& scene, const Trial& trial) {
  const Strings usual_without_card{"libcuda-missing", "driver-not-loaded", "no-devices-found",
                                   "cuinit-no-device-100", "cuinit-unknown-999"};
  const auto findings = diagnose(trial.failure, scene.catalog).findings;
  const bool is_explained = !scene.result.diagnosis.findings.empty();
  for (const auto& finding : findings) {
    // These are general, and what the files have shown says more.
    const bool is_general = includes(usual_without_card, finding.id);
    if (!is_general || scene.has_found(finding.id) || (scene.wants_gpu() && !is_explained)) {
      scene.found({finding.id, finding.evidence});
    }
  }
  if (findings.empty() && scene.has_card && !is_explained) {
    scene.found(
        {"cuinit-unknown-999",
         split_lines(trial.failure),
         has_windows_driver(scene.facts)
             ? "Look at the card in Windows's Device Manager, and restart. `provision verify` "
               "shows each step."
             : "Look for NVRM lines in `dmesg`, and reboot. `provision verify` shows each step.",
         {},
         "CUDA does not start, and the machine's files show no reason."});
  }
}

using Check = void (*)(Scene&);

void attempt(Scene& scene, Check check, const char* what) {
  try {
    check(scene);
  } catch (const Error& error) {
    scene.note(fmt::format("Not all of {} could be examined: {}", what, error.what()));
  }
}

}  // namespace

Examination examine(const Subject& subject) {
  Scene scene(subject);
  note_limits(scene);
  const bool on_linux = !scene.facts.is_windows();
  if (on_linux) {
    attempt(scene, check_kernel_module, "the kernel module");
  }
  attempt(scene, check_wsl, "WSL");
  attempt(scene, check_driver, "the driver");
  attempt(scene, check_card_count, "the PCI bus");
  if (subject.trial && !subject.trial->passed) {
    add_trial(scene, *subject.trial);
  }
  attempt(scene, check_cards, "the cards");
  if (on_linux) {
    attempt(scene, check_package_managers, "the package manager");
    attempt(scene, check_libraries, "the libraries");
    attempt(scene, check_compilers, "the compilers");
  } else {
    attempt(scene, check_dlls, "the DLLs");
  }
  attempt(scene, check_python_packages, "Python's packages");
  attempt(scene, check_jupyter, "Jupyter's kernels");
  attempt(scene, check_recipe, "the recipe");
  attempt(scene, take_inventories, "what is installed");

  rank(scene.result.diagnosis.findings, scene.catalog);
  std::erase_if(scene.result.mends,
                [&](const Mend& mend) { return !scene.has_found(mend.finding); });
  return scene.result;
}

}  // namespace provision::doctor
