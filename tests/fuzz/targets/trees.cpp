// A tree for doctor to examine, as sections: "/PATH" for a file, and "/PATH -> TARGET" for a link.
// One with /Windows/variables, which holds lines of NAME=VALUE, is taken for Windows.

#include "doctor/machine/anonymous.hpp"
#include "doctor/machine/examine.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"
#include "host/platform.hpp"
#include "packages/conda/tool.hpp"
#include "recipe/yaml.hpp"

namespace provision::fuzz {
namespace {

void plant(const host::Files& tree, const Section& section) {
  constexpr std::string_view k_arrow = " -> ";
  const size_t arrow = section.heading.find(k_arrow);
  const Path path = Path() / section.heading.substr(0, arrow);
  if (arrow == std::string::npos) {
    write_file(tree, path, section.text);
  } else {
    tree.make_folders(path.parent());
    tree.make_link(path, section.heading.substr(arrow + k_arrow.size()));
  }
}

void check_auto_fixes(const doctor::Examination& examination) {
  if (!examination.auto_fixes.empty()) {
    Problems problems;
    const std::string text = doctor::fixing_recipe("fix", examination.auto_fixes, catalog());
    require(accepts([&] { recipe::parse_yaml("fix", text, problems); }) && problems.size() == 0,
            "the recipe that fixes is YAML");
  }
}

void anonymise(const Machine& machine, const Diagnosis& diagnosis) {
  doctor::Anonymiser anonymiser(machine, catalog());
  for (const auto& finding : diagnosis.findings) {
    const std::string evidence = join(finding.evidence, "\n");
    anonymiser.study(evidence);
    std::ignore = anonymiser(evidence);
  }
}

void examine(const Path& root) {
  Machine machine = Machine::open(root, std::nullopt);
  machine.user = machine.self;
  machine.user->home = Path("/h");
  doctor::Subject subject{machine, catalog()};
  if (const auto variables = host::Files(root).read(Path("/Windows/variables"))) {
    machine.facts.family = "windows";
    machine.user->home = Path(R"(C:\h)");
    subject.variables = host::read_variables(split_lines(*variables));
    subject.wanted.needs_gpu = true;
  }
  const doctor::Examination examination = doctor::examine(subject);
  check_auto_fixes(examination);
  anonymise(machine, examination.diagnosis);
  Setting setting{machine, stack::catalog_rows(std::nullopt)};
  conda_prefix(Value::of("work"), {}, setting);
}

void fuzz_trees(std::string_view input) {
  const host::Files files;
  const Path root = files.make_unique_folder(scratch(), "tree-");
  const host::Files tree(root);
  for (const auto& section : sections_of(input)) {
    accepts([&] { plant(tree, section); });
  }
  accepts([&] { examine(root); });
  files.remove_tree(root);
}

const Registration k_trees("trees", fuzz_trees);

}  // namespace
}  // namespace provision::fuzz
