// This file judges a package that has no NVIDIA code of its own, though it is meant for a GPU.

#include <fmt/core.h>

#include "inspect/subject.hpp"

namespace provision::inspect {

namespace {

// Such a package brings a compiler, which must know the card.
void judge_compilers(Subject& subject, const std::vector<Card>& cards) {
  std::set<uint32_t> known;
  std::optional<Path> compiler;
  for (const auto& name : subject.rules.all("compilers")) {
    const Path path = subject.package.site / name;
    if (const Binary* binary = subject.contents.python ? subject.system.binaries.at(path) : nullptr;
        binary != nullptr && binary->elf) {
      best_effort([&] { known.merge(capabilities_named_in(*binary->elf)); });
      compiler = path;
    }
  }
  if (!compiler || known.empty()) {
    subject.add({.id = "gpu-not-in-build",
                 .verdict = Verdict::unknown,
                 .file = subject.package.site / subject.package.name,
                 .cause = "It compiles kernels at run time, so its files do not tell."});
    return;
  }
  for (const auto& card : cards) {
    if (!known.contains(card.capability)) {
      subject.add({.id = "nvcc-unsupported-arch",
                   .verdict = subject.rules.says("optional") ? Verdict::partly : Verdict::cannot,
                   .file = *compiler,
                   .cause = "The package compiles kernels with it, and it does not know this card.",
                   .fix = fmt::format("Install a release of {} that supports the card.",
                                      subject.package.name),
                   .cards = {card.name}});
    }
  }
}

// A framework with no NVIDIA code is built for the CPU, or for AMD's cards.
void judge_vendor(Subject& subject) {
  const auto has = [&](const auto& holds) {
    const auto matches = [&](const Subject::File& file) {
      return file.binary != nullptr && holds(*file.binary);
    };
    return std::ranges::any_of(subject.files, matches) ||
           std::ranges::any_of(subject.borrowed, matches);
  };
  if (subject.files.empty() || subject.has_failed || has([](const Binary& binary) {
        return binary.has_kernels() || (!binary.elf && !binary.is_damaged);
      })) {
    return;
  }
  const std::string& name = subject.package.name;
  const Value& id = subject.rules.first("cpu_id");
  if (has([](const Binary& binary) { return binary.is_for_amd; })) {
    subject.add({.id = "gpu-not-in-build",
                 .file = subject.files.front().path,
                 .cause = "It is built for AMD's cards, and has nothing for NVIDIA's.",
                 .fix = fmt::format("For an NVIDIA card, install a CUDA build of {}.", name),
                 .is_other_build = true});
  } else if (id.is_set() && subject.cuda.empty()) {
    subject.add({.id = id.text,
                 .file = subject.files.front().path,
                 .cause = "It is built without CUDA.",
                 .fix = fmt::format("Install a CUDA build of {}.", name),
                 .is_other_build = true});
  }
}

}  // namespace

void judge_without_kernels(Subject& subject, const std::vector<Card>& cards) {
  judge_vendor(subject);
  if (subject.rules.first("compilers").is_set()) {
    judge_compilers(subject, cards);
  }
}

}  // namespace provision::inspect
