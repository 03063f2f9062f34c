// This file judges the loading of a wheel or a library that is not installed.

#include "inspect/subject.hpp"

namespace provision::inspect {

namespace {

std::optional<LoadFailure> failure_alone(const Subject::File& file, const System& system) {
  using Kind = LoadFailure::Kind;
  const Binary& binary = *file.binary;
  if (!binary.elf) {
    return {{binary.is_damaged ? Kind::damaged : Kind::unreadable, file.path, binary.problem}};
  }
  if (binary.elf->processor != system.processor) {
    return {{Kind::processor, file.path, binary.elf->processor}};
  }
  if (const std::string glibc = glibc_of(*binary.elf); is_below(system.glibc, glibc)) {
    return {{Kind::version, file.path, "GLIBC_" + glibc}};
  }
  if (binary.elf->needs_executable_stack && !system.allows_executable_stack) {
    return {{Kind::stack, file.path}};
  }
  return std::nullopt;
}

// A wheel may carry linker scripts, and plain libraries for other processors.
bool counts_alone(const Binary& binary, const Subject& subject) {
  return binary.is_extension || subject.files.front().path.name() == subject.package.name ||
         (binary.elf && binary.elf->processor == subject.system.processor);
}

Strings taken_from_others(const Subject& subject) {
  auto taken = subject.needed_names();
  for (const auto& [path, binary] : subject.files) {
    taken.erase(path.name());
    taken.erase(binary != nullptr && binary->elf ? binary->elf->soname : "");
  }
  const Strings usual = listed_names("system", subject.catalog);
  std::erase_if(taken, [&](const std::string& name) { return matches_any(usual, Path() / name); });
  return {taken.begin(), taken.end()};
}

}  // namespace

Strings judge_alone(Subject& subject) {
  Strings main = subject.rules.all("main");
  append(main, subject.rules.all("gpu_main"));
  append(main, subject.rules.all("kernels"));
  std::optional<LoadFailure> worst;
  bool has_good_file = false;
  for (const auto& file : subject.files) {
    if (file.binary == nullptr || !counts_alone(*file.binary, subject)) {
      continue;
    }
    const auto failure = failure_alone(file, subject.system);
    has_good_file = has_good_file || !failure;
    worst = failure && (!worst || matches_any(main, file.path)) ? failure : worst;
  }
  if (worst) {
    Finding finding = explain(*worst, subject, {});
    const bool may_be_optional = has_good_file && !matches_any(main, worst->file);
    finding.verdict = may_be_optional ? Verdict::unknown : finding.verdict;
    finding.is_about_gpu = false;
    subject.add(finding);
  }
  return taken_from_others(subject);
}

}  // namespace provision::inspect
