#include "packages/dnf/rpm_database.hpp"

#include <fmt/core.h>

#include "util/version.hpp"

namespace provision {
namespace {

constexpr std::string_view k_build_format =
    R"(%{NAME}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\t%{ARCH})";

RpmBuild build_of(const Strings& fields) {
  return {fields[0], fields[1].substr(fields[1].starts_with("0:") ? 2 : 0), fields[2]};
}

CommandResult query(const std::string& format, const Strings& what, ToolEnvironment& tools) {
  const Machine& machine = tools.machine();
  if (machine.is_tree() && !machine.self.is_root()) {
    throw Error("only root can ask a tree's rpm what is installed", "run this as root");
  }
  Strings arguments{"rpm", "--query", "--nosignature", "--queryformat", format};
  append(arguments, what);
  // rpm_command() is not used, since its scratch folder would make `check` write.
  return tools.probe({arguments, {{"LC_ALL", "C"}, {"PATH", "/usr/bin:/bin"}}, {"LD_LIBRARY_PATH"}},
                     machine.self);
}

}  // namespace

RpmDatabase::RpmDatabase(const host::FileView& files, ToolEnvironment& tools)
    : PackageDatabase({.scheme = Scheme::rpm, .any_architecture = "noarch"}),
      m_locks(rpm_tool(tools.machine().facts), files) {
  const Machine& machine = tools.machine();
  m_architecture = machine.facts.arch;
  if (machine.is_preview) {
    return;
  }
  // The rpm that goes with yum knows no weak dependencies.
  const std::string format =
      fmt::format(R"({}\t{}\t{}{}\n)", k_build_format, "[%{PROVIDENAME} ]", "[%{REQUIRENAME} ]",
                  rpm_tool(machine.facts).is_dnf() ? "|[%{RECOMMENDNAME} ]" : "");
  const CommandResult result = query(format, {"--all", "--nodigest"}, tools);
  // rpm exits 0 when it cannot open its database.
  if (!result.ok() || contains(result.err, "cannot open Packages")) {
    throw failure_of("rpm --query",
                     {std::max(result.exit_code, 1), result.timed_out, "", result.err},
                     "if its database is damaged, `rpm --rebuilddb` may fix it");
  }
  for (const auto& line : split_lines(result.out)) {
    if (const Strings fields = split(line, '\t'); fields.size() == 5 && fields[0] != "gpg-pubkey") {
      add(fields);
    }
  }
}

void RpmDatabase::add(const Strings& fields) {
  const RpmBuild build = build_of(fields);
  const std::string name = name_of(build);
  m_builds.emplace(name, build);
  InstalledPackage& package = m_packages[name];
  package.held = (package.held || !package.installed) && m_locks.holds(build.name, build.version);
  std::string version = build.version;
  if (package.installed &&
      Version::parse(Scheme::rpm, package.version) > Version::parse(Scheme::rpm, version)) {
    std::swap(version, package.version);
  }
  if (package.installed) {
    package.older_versions.push_back(package.version);
  }
  package.name = name;
  package.version = version;
  package.architecture = build.architecture;
  package.installed = package.unpacked = true;
  package.provides += fields[3];
  const Strings relations = split(fields[4] + "|", '|');
  package.needs += relations[0];
  package.recommends += relations[1];
}

// "(a or perl(B))" is a rich dependency, whose outer brackets are no part of a name.
Strings RpmDatabase::names_in(std::string_view relations) const {
  Strings names = split_words(relations);
  for (auto& name : names) {
    name.erase(0, name.find_first_not_of('('));
    while (name.ends_with(')') && std::ranges::count(name, ')') > std::ranges::count(name, '(')) {
      name.pop_back();
    }
  }
  return names;
}

// Conditions stand in brackets, as in "(a if b)". Files and libraries are not names of packages.
std::vector<Strings> RpmDatabase::firm_choices_in(std::string_view needs) const {
  std::vector<Strings> choices;
  ptrdiff_t depth = 0;
  for (const auto& word : split_words(needs)) {
    if (depth == 0 && word.find_first_of("(/") == std::string::npos) {
      choices.push_back({word});
    }
    depth += std::ranges::count(word, '(') - std::ranges::count(word, ')');
  }
  return choices;
}

std::string RpmDatabase::name_of(const RpmBuild& build) const {
  return canonical(build.name + ":" + build.architecture);
}

std::vector<RpmBuild> RpmDatabase::builds_of(const std::string& name) const {
  std::vector<RpmBuild> builds;
  for (auto [each, end] = m_builds.equal_range(name); each != end; ++each) {
    builds.push_back(each->second);
  }
  return builds;
}

bool RpmDatabase::installs_side_by_side(const std::string& name) const {
  const InstalledPackage* package = find(name);
  return name == "kernel" || name == "kernel-devel" ||
         (package != nullptr && contains(package->provides, "installonlypkg("));
}

FileLists RpmDatabase::files_of(const Strings& names, ToolEnvironment& tools) const {
  // These bits are RPMFILE_CONFIG, _DOC, _MISSINGOK and _GHOST.
  constexpr uint64_t k_optional = 1U | 2U | 8U | 64U;
  Strings specs{"--nodigest"};
  for (const auto& name : names) {
    for (const auto& build : builds_of(name)) {
      if (build.version == find(name)->version) {
        specs.push_back(build.spec());
      }
    }
  }
  const CommandResult result =
      query(R"(%{NAME}:%{ARCH}\n[%{FILESTATES}\t%{FILEFLAGS}\t%{FILENAMES}\n])", specs, tools);
  if (!result.ok()) {
    throw failure_of("rpm --query", result);
  }
  FileLists lists;
  Strings* paths = nullptr;
  for (const auto& line : split_lines(result.out)) {
    const Strings fields = split(line, '\t');
    if (fields.size() == 1 && includes(names, canonical(line))) {
      paths = &lists[canonical(line)];
    } else if (paths != nullptr && fields.size() == 3 && is_needed_file(fields[2]) &&
               // A file that `nodocs` or a list of languages left out has another state.
               fields[0] == "0" && (parse_number(fields[1]).value_or(0) & k_optional) == 0) {
      paths->push_back(fields[2]);
    }
  }
  return lists;
}

RpmBuild identify_rpm(const Path& file, const std::string& shown_as, ToolEnvironment& tools) {
  const CommandResult result =
      query(std::string(k_build_format), {"--nomanifest", "--package", file.str()}, tools);
  const Strings fields = split(result.out, '\t');
  if (!result.ok() || fields.size() != 3) {
    throw failure_of("rpm --query", result, "is " + shown_as + " an RPM package?");
  }
  return build_of(fields);
}

}  // namespace provision
