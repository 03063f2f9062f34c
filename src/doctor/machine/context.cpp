#include "doctor/machine/context.hpp"

#include <fmt/core.h>

#include "doctor/diagnose.hpp"
#include "doctor/machine/start_up_files.hpp"
#include "host/facts.hpp"
#include "packages/conda/tool.hpp"
#include "stack/releases.hpp"
#include "util/encoding.hpp"

namespace provision::doctor {
namespace {

bool is_running(const Machine& machine, const host::Probe& probe) {
  return !machine.facts.image ||
         std::ranges::any_of(Strings{"/proc/version", "/proc/sys/kernel/osrelease", "/proc/modules",
                                     "/proc/driver/nvidia", "/sys/bus/pci/devices"},
                             [&](const std::string& path) { return probe.has(path); });
}

Facts facts_of_copy(const host::FileView& files) {
  Facts facts = host::gather_facts(files, false);
  const Strings words = split_words(host::Probe(files).text("/proc/version"));
  if (facts.kernel.empty() && words.size() > 2) {
    facts.kernel = words[2];
    facts.wsl = contains(to_lower(facts.kernel), "microsoft") && !facts.container;
  }
  return facts;
}

}  // namespace

Context::Context(const Subject& subject)
    : machine(subject.machine),
      catalog(subject.catalog),
      wanted(subject.wanted),
      files(machine.files(machine.self)),
      user_files(machine.files(machine.user.value_or(machine.self))),
      probe(files),
      user_probe(user_files),
      running(is_running(machine, probe)),
      facts(running && machine.facts.image ? facts_of_copy(files) : machine.facts),
      cuda_starts(subject.trial && subject.trial->passed),
      counted_cards(subject.trial.value_or(Trial{}).cards),
      variables(subject.variables
                    ? *subject.variables
                    : read_start_up_files(user_probe, machine.user, wanted.expected.conda_prefix)),
      new_terminal_path(folders_of(subject.new_terminal_path)),
      loader(user_files, facts, variables) {
  find_cards();
  try {
    find_python();
  } catch (const Error& error) {
    note(fmt::format("Python was not examined: {}", error.what()));
  }
  try {
    if (!facts.is_windows()) {
      dpkg.emplace(files);
    }
  } catch (const Error& error) {
    note(fmt::format("Installed packages were not examined: {}", error.what()));
  }
}

void Context::find_cards() {
  std::erase_if(facts.gpus, [&](const Gpu& gpu) {
    const std::string device = "/sys/bus/pci/devices/" + gpu.address;
    const std::string owner = probe.link_name(device + "/driver");
    const bool is_lent = host::keeps_for_guests(owner);
    if (is_lent) {
      note(fmt::format("The card at {} is kept for virtual machines by {}.", gpu.address, owner));
    }
    return is_lent;
  });
  // A container sees its host's bus and module, whether or not it was given a card.
  const bool lent_by_windows = probe.has("/usr/lib/wsl/lib/libcuda.so.1");
  if (facts.container) {
    has_card = probe.has("/dev/nvidiactl") || (probe.has("/dev/dxg") && lent_by_windows);
  } else {
    has_card = facts.wsl ? lent_by_windows : !facts.gpus.empty() || !facts.driver.empty();
  }
  has_card = has_card || cuda_starts;
  Strings unknown;
  if (has_card) {
    cards = stack::cards_of(facts, catalog, unknown);
  }
  if (!unknown.empty()) {
    cards.clear();
    note("The catalog lacks one of the cards, so no driver or build was checked against them.");
  }
}

void Context::find_python() {
  std::optional<Path> path = wanted.expected.python;
  if (!path && wanted.python && user_probe.has(wanted.python->str())) {
    path = wanted.python;
  }
  if (path && !user_probe.has(path->str())) {
    note(
        fmt::format("The recipe's Python, {}, is not there yet, or has been lost; `provision plan` "
                    "shows what to do.",
                    path->str()));
    return;
  }
  const Strings active = folders_of(variable("CONDA_PREFIX").value_or(""));
  Strings folders = folders_of(variable("PATH").value_or(""));
  // The python.exe in WindowsApps only opens the Microsoft Store.
  std::erase_if(folders,
                [](const std::string& folder) { return folder.ends_with("\\WindowsApps"); });
  if (!active.empty()) {
    folders.push_back(python_of(Path(active.front())).parent().str());
  }
  for (const auto& folder : folders) {
    for (const auto& name :
         facts.is_windows() ? Strings{"python.exe"} : Strings{"python", "python3"}) {
      if (!path && user_probe.has((Path(folder) / name).str())) {
        path = Path(folder) / name;
      }
    }
  }
  if (!path) {
    return;
  }
  if (path->parent().name() == "shims") {
    const Path pyenv = path->parent().parent();
    const Strings versions =
        split_words(variable("PYENV_VERSION").value_or(user_probe.text((pyenv / "version").str())));
    path = versions.empty() || versions.front() == "system"
               ? Path("/usr/bin/python3")
               : pyenv / "versions" / versions.front() / "bin/python";
  }
  const bool user_site = machine.user && !variable("PYTHONNOUSERSITE") &&
                         !user_probe.has((prefix_of(*path) / "pyvenv.cfg").str());
  python.emplace(user_files, *path, machine.user.value_or(machine.self), user_site, catalog);
  result.conda_prefix = python->conda_prefix;
}

std::optional<std::string> Context::variable(const std::string& name) const {
  const auto entry = variables.find(name);
  return entry == variables.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<Path> Context::program(const std::string& name, Strings folders) const {
  append(folders, folders_of(variable("PATH").value_or("")));
  const std::string file = facts.is_windows() ? name + ".exe" : name;
  for (const auto& folder : folders) {
    if (user_probe.has((Path(folder) / file).str())) {
      return Path(folder) / file;
    }
  }
  return std::nullopt;
}

bool Context::is_loaded(const std::string& module) const {
  return running && (probe.has("/sys/module/" + module) ||
                     contains("\n" + probe.text("/proc/modules"), "\n" + module + " "));
}

stack::Target Context::target() const {
  return stack::Target({Value{}, Path(), facts, catalog});
}

Strings Context::driver_globs() const {
  const auto rows = target().rows("driver_packages");
  return rows.empty() ? Strings{} : (*rows.front())["names"].texts();
}

std::vector<const InstalledPackage*> Context::installed(const Strings& globs) const {
  std::vector<const InstalledPackage*> packages;
  if (!dpkg) {
    return packages;
  }
  for (const auto* package : dpkg->matching("*")) {
    if (package->unpacked && std::ranges::any_of(globs, [&](const std::string& glob) {
          return matches_glob(glob, package->name);
        })) {
      packages.push_back(package);
    }
  }
  return packages;
}

const Value& Context::quirk(std::string_view name) const {
  return catalog.row("quirks", "name", name);
}

bool Context::has_quirk(std::string_view name, const std::string& version) const {
  return !version.empty() && stack::is_in_range(version, quirk(name)["versions"].text);
}

const Value& Context::toolkit_row(const std::string& version) const {
  return catalog.row("cuda", "version",
                     contains(version, ".") ? stack::first_numbers(version, 2) : version + ".0");
}

void Context::found(Fault fault) {
  // A recipe is UTF-8, so it would not write a file in another encoding back as it was.
  Problems undecodable;
  for (const auto& auto_fix : fault.auto_fixes) {
    for (const auto& word : auto_fix.words) {
      undecodable.attempt({}, [&] { decode_text(word.first, word.second.text); });
    }
  }
  if (undecodable.size() > 0) {
    fault.auto_fixes.clear();
  }
  for (auto& auto_fix : fault.auto_fixes) {
    auto_fix.finding = fault.id;
    result.auto_fixes.push_back(auto_fix);
  }
  auto& findings = result.diagnosis.findings;
  if (const auto known = std::ranges::find(findings, fault.id, &Finding::id);
      known != findings.end()) {
    append(known->evidence, fault.evidence);
    return;
  }
  Finding finding = finding_of(fault.id, fault.evidence, catalog);
  finding.fix = fault.fix.empty() ? finding.fix : fault.fix;
  finding.cause = fault.cause.empty() ? finding.cause : fault.cause;
  findings.push_back(finding);
}

bool Context::has_found(const std::string& id) const {
  const auto& findings = result.diagnosis.findings;
  return std::ranges::find(findings, id, &Finding::id) != findings.end();
}

void Context::note(const std::string& text) {
  add_once(result.diagnosis.notes, text);
}

std::string describe(const Library& library) {
  return library.path.str() +
         (contains(library.version, ".") ? " (version " + library.version + ")" : "");
}

std::string without_lines(const std::string& text, const std::vector<size_t>& lines) {
  Strings all = split(text, '\n');
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].insert(0, includes(lines, i + 1) ? "# " : "");
  }
  return join(all, "\n");
}

}  // namespace provision::doctor
