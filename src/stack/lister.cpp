#include "stack/lister.hpp"

#include <fmt/core.h>

#include "catalog/tables.hpp"
#include "packages/uv/program.hpp"
#include "stack/branches.hpp"
#include "stack/library_wheels.hpp"
#include "stack/needs.hpp"
#include "stack/releases.hpp"
#include "stack/served.hpp"
#include "stack/system.hpp"

namespace provision::stack {
namespace {

// Returns how many numbers a version must share with a row to borrow its rules.
size_t depth_of(const std::string& component) {
  if (component == "driver") {
    return 0;
  }
  return component == "cudnn" || component == "python" ? 1 : 2;
}

bool is_on_the_system(const Option& toolkit) {
  return is_system_wide(toolkit.from) &&
         std::ranges::find(toolkit.needs, "target", &Need::on) == toolkit.needs.end();
}

// Lists the options of one component.
class Lister {
 public:
  Lister(std::string component, const Constraints& constraints, const Site& site,
         const Options& toolkits)
      : m_component(std::move(component)),
        m_framework(site.catalog.framework(m_component)),
        m_constraint(constraints.parts.at(m_component)),
        m_constraints(constraints),
        m_site(site),
        m_toolkits(toolkits),
        m_known(releases_in(
            site.catalog.rows(m_component == "driver" ? "driver_branches" : m_component))) {}

  Options list() {
    for (const auto& from : m_constraint.sources.empty() ? Strings{""} : m_constraint.sources) {
      add_source(from);
      ++m_tier;
    }
    return std::move(m_options);
  }

 private:
  void add_source(const std::string& from) {
    if (m_framework != nullptr) {
      add_framework(from);
    } else if (from == "host" || m_constraint.is_fixed() ||
               (m_component == "python" && from == "system")) {
      add_fixed(from);
    } else if (from == "uv") {
      add_uvs_pythons();
    } else if (from == "system" || from == "tarball") {
      is_library(m_component) ? add_offered_libraries(from) : add_offered(from);
    } else {
      add_packaged(from);
    }
  }

  [[nodiscard]] Releases admit(const Releases& known, const std::string& from) const {
    return admitted(known, m_constraint, from, depth_of(m_component));
  }

  Option& add(const Release& release, const std::string& from, const std::string& build = "") {
    const Installed* installed = release.installed;
    Option option{.component = m_component,
                  .version = release.version,
                  .from = from,
                  .label = std::string(trim(m_component + " " + release.version)),
                  .row = release.row,
                  .build = build,
                  .tier = m_tier,
                  .framework = m_framework};
    option.kept =
        installed != nullptr && (installed->build.empty() || is_within(build, installed->build));
    option.judge_as(installed != nullptr && is_within(installed->version, release.version)
                        ? installed->version
                        : release.version);
    option.needs = needs_of(option, m_constraints, m_site.catalog);
    if (is_packaged(m_framework, Packaging::indexes) && !pairs_in(*m_framework, m_site).empty()) {
      append(option.needs, pair_needs(option));
    }
    doubt_target(option);
    if (release.knowledge != Release::Knowledge::listed) {
      doubt(option, release);
    } else if (is_unconfirmed(*release.row)) {
      option.caveat = fmt::format("what the catalog says of {} is unconfirmed", option.label);
    }
    if (m_component == "driver" && m_constraint.is_fixed() && m_constraint.owner != Owner::stack &&
        !installed_module(m_site.facts).empty()) {
      append(option.needs, module_needs(installed_module(m_site.facts), "", m_site.catalog));
    }
    return m_options.emplace_back(std::move(option));
  }

  // A borrowed rule only advises, unless the rows on both sides of the release have it.
  void doubt(Option& option, const Release& release) const {
    if (release.earlier != nullptr) {
      Option earlier = option;
      earlier.row = release.earlier;
      const auto shared = needs_of(earlier, m_constraints, m_site.catalog);
      for (auto& need : option.needs) {
        need.firm = need.firm || std::ranges::find(shared, need.rule, &Need::rule) != shared.end();
      }
    }
    soften(option.needs);
    const bool newer = release.knowledge == Release::Knowledge::newer;
    if (newer) {
      append(option.needs, later_needs(option));
    }
    if (newer || m_component != "driver") {
      option.caveat = fmt::format("{} is {} the catalog, and is taken to be like {}", option.label,
                                  newer ? "newer than" : "not in", (*release.row)["version"].text);
    }
  }

  void add_unknown(const std::string& from) { add({"", &no_row()}, from).needs.clear(); }

  void add_framework(const std::string& wanted_from) {
    Releases releases = admit(m_known, wanted_from);
    if (m_constraint.is_left_to_pip()) {
      releases = taken_by_pip(*m_framework, releases, m_constraints, m_site);
    }
    for (const auto& release : releases) {
      const Value& row = *release.row;
      // JAX had other extras and libraries before the oldest row, so an older release cannot borrow
      // it.
      if (m_framework->packaging == Packaging::plugin &&
          dotted(release.version) < dotted(m_known.back().version)) {
        continue;
      }
      std::string from = wanted_from;
      if (from.empty()) {
        from = release.installed != nullptr ? release.installed->from : row["from"].text_or("pip");
      }
      for (const auto& build : builds_of(release, from)) {
        if (m_constraint.build.empty() || is_within(build, m_constraint.build)) {
          judge_for_processor(add(release, from, build), m_constraint, m_site);
        }
      }
      // An older release is taken only if the newer cannot work, since pip must be held to it.
      m_tier += m_constraint.is_left_to_pip() ? 1 : 0;
    }
  }

  [[nodiscard]] Strings builds_of(const Release& release, const std::string& from) const {
    const Value& row = *release.row;
    if (m_framework->packaging == Packaging::toolkit ||
        m_framework->packaging == Packaging::wheels) {
      return {row["cuda"].text};
    }
    if (m_framework->packaging == Packaging::indexes && from == "pip") {
      if (std::string served = served_cuda(release, m_constraint, m_site); !served.empty()) {
        return {std::move(served)};
      }
    }
    Strings builds = row["builds"].texts();
    if (release.knowledge != Release::Knowledge::listed) {
      add_unlisted_build(builds, release);
    } else if (m_framework->packaging == Packaging::indexes && is_own_variant(builds)) {
      builds.push_back(m_constraint.build);
    }
    return builds;
  }

  // The rows list the usual builds. pip tells whether one of the same major version exists.
  [[nodiscard]] bool is_own_variant(const Strings& builds) const {
    const bool is_named = m_constraint.provided || (!m_constraint.indexes.tags.empty() &&
                                                    !m_constraint.mentioned(true).empty());
    return is_named && !m_constraint.build.empty() && !includes(builds, m_constraint.build) &&
           std::ranges::any_of(builds, [&](const std::string& build) {
             return is_within(m_constraint.build, first_numbers(build, 1));
           });
  }

  void doubt_target(Option& option) const {
    for (auto& need : option.needs) {
      if (need.on == "target" && is_unconfirmed(platform_of(m_site))) {
        need.strength = Strength::advised;
      }
    }
  }

  // A release that the catalog lacks may have builds that it lacks too.
  void add_unlisted_build(Strings& builds, const Release& release) const {
    Strings more{m_constraint.build, release.installed != nullptr ? release.installed->build : ""};
    for (const auto& named :
         m_constraints.has("cuda") ? m_constraints.parts.at("cuda").mentioned(true) : Strings{}) {
      // JAX has one build for each major version, and goes back to none that it has left.
      if (m_framework->packaging == Packaging::indexes ||
          (release.knowledge == Release::Knowledge::newer &&
           dotted(first_numbers(named, 1)) > dotted(builds.front()))) {
        more.push_back(named);
      }
    }
    for (const auto& version : more) {
      if (contains(version, ".") && !includes(builds, first_numbers(version, 2))) {
        builds.push_back(first_numbers(version, 2));
      }
    }
  }

  // The stack cannot change this component. It is the installed version or, if that is unknown, the
  // one asked for.
  void add_fixed(const std::string& from) {
    const bool is_known = std::ranges::any_of(
        m_constraint.installed, [&](const Installed& each) { return each.from == from; });
    if (!is_known && m_constraint.limits.empty() && m_component != "cuda") {
      add_unknown(from);
      return;
    }
    for (auto release : admit(m_known, from)) {
      if (is_known && release.installed != nullptr) {
        release.version = release.installed->version;
      }
      if (!is_known || release.installed != nullptr) {
        add(release, from);
      }
    }
  }

  // The system's own Python comes first, since it needs no download.
  void add_uvs_pythons() {
    Releases releases = admit(m_known, "uv");
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
    std::stable_partition(releases.begin(), releases.end(), [&](const Release& each) {
      return includes(m_constraint.first_choices, each.version);
    });
    const std::string supported = uv_release(m_site.facts.arch, m_site.catalog.rows("uv")).pythons;
    for (const auto& release : releases) {
      if (Option& option = add(release, "uv"); !is_in_range(release.version, supported)) {
        option.needs.push_back(
            never("target", "is not among the Pythons that uv supports, " + supported));
      }
    }
  }

  void add_packaged(const std::string& from) {
    if (m_component == "python" && m_constraint.limits.empty() && !m_constraints.has_framework()) {
      add_unknown(from);  // conda's solver knows best what suits the packages.
      return;
    }
    const Releases known = from == "pip" && m_component == "cudnn"
                               ? cudnn_wheels(m_known, m_constraints, m_site.catalog)
                               : m_known;
    for (const auto& release : admit(known, from)) {
      Option& option = add(release, from);
      if (from == "conda" && m_component != "python" && !m_constraint.provided && !option.kept &&
          !release.row->has("conda") && release.knowledge == Release::Knowledge::listed) {
        lacks_conda_package(option);
      }
    }
  }

  // A derived row says nothing of conda-forge, so its solver is the last resort for a named
  // release.
  void lacks_conda_package(Option& option) const {
    constexpr size_t k_last_tier = 9;
    if (m_component == "cudnn" && contains(join(m_constraint.mentioned(true), ""), ".") &&
        m_site.catalog.meets_threshold("derived-cudnn", option.version)) {
      option.tier = k_last_tier;
      option.caveat = "the catalog does not know whether conda-forge has " + option.label;
    } else {
      option.needs.push_back(never("target", "is not on conda-forge"));
    }
  }

  [[nodiscard]] Need not_offered(const std::string& from, const Strings& offered) const {
    const std::string form = form_of(from, m_site.facts) + "s";
    Need need =
        never("target", fmt::format("for {} the catalog lists {}", system_name(m_site.facts),
                                    offered.empty() ? fmt::format("no {} of {}", form, m_component)
                                                    : fmt::format("{} of {} {}", form, m_component,
                                                                  join(offered, ", "))));
    need.is_sentence = true;
    return need;
  }

  [[nodiscard]] std::string version_to_ask_for(const Option& option, const Release& release) const {
    if (m_constraints.on_windows && m_component == "driver") {
      return option.kept ? release.installed->version : option.version;
    }
    // A bound, such as >= 535.104, picks a branch and not a release.
    return includes(m_constraint.mentioned(true), release.version)
               ? option.version
               : first_numbers(option.version, m_component == "driver" ? 1 : 3);
  }

  // A version that is not offered stays in the list, so that a clash of versions is reported first.
  void add_offered(const std::string& from) {
    const Strings offered = offered_versions(m_component, from, "", m_site);
    const auto is_offered = [&](const std::string& version) {
      return std::ranges::any_of(offered, [&](const std::string& each) {
        return is_within(each, version) || is_within(version, each);
      });
    };
    Releases known = with_rows(offered, m_known, is_library(m_component));
    std::erase_if(
        known, [&](const Release& each) { return m_component == "cuda" && !each.row->is_set(); });
    for (const auto& release : m_known) {
      if (!is_offered(release.version)) {
        known.push_back(release);
      }
    }
    std::ranges::stable_sort(known, [](const Release& a, const Release& b) {
      return dotted(a.version) > dotted(b.version);
    });
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
    std::stable_partition(known.begin(), known.end(), [&](const Release& each) {
      return includes(m_constraint.first_choices, each.version);
    });
    const size_t before = m_options.size();
    for (const auto& release : admit(known, from)) {
      Option& option = add(release, from);
      option.version = version_to_ask_for(option, release);
      // Only a version that the recipe asks for may be one that no list has.
      const bool is_asked_for = std::ranges::any_of(
          m_constraint.mentioned(release.knowledge == Release::Knowledge::listed),
          [&](const std::string& version) { return is_within(version, option.version); });
      if (!is_offered(release.version) && !option.kept && !m_constraint.provided) {
        Need unlisted = not_offered(from, offered);
        const bool is_wanted =
            is_asked_for ||
            (!m_constraints.on_windows && includes(m_constraint.first_choices, option.version));
        if (!is_wanted || !can_install(m_component, {option.version, from}, "", m_site)) {
          option.needs.push_back(std::move(unlisted));
          continue;
        }
        option.caveat +=
            fmt::format("{}{}, so {} may not install", option.caveat.empty() ? "" : "; ",
                        unlisted.rule, option.label);
      }
      if (m_component == "cuda" && from == "system" && m_site.facts.is_debian_like()) {
        tie_to_own_driver(option, m_site);
      }
    }
    if (m_component == "driver" && !m_site.facts.is_windows()) {
      Options branches(m_options.begin() + std::ptrdiff_t(before), m_options.end());
      rank_branches(branches, m_constraints, m_site);
      m_options.resize(before);
      append(m_options, branches);
    }
  }

  // Returns the series of the toolkits that the system can have.
  [[nodiscard]] Strings system_toolkits() const {
    Strings all;
    for (const auto& toolkit : m_toolkits) {
      const std::string series = first_numbers(toolkit.version, 2);
      if (is_on_the_system(toolkit) && !includes(all, series)) {
        all.push_back(series);
      }
    }
    return all;
  }

  void add_built_for(const std::string& toolkit, const std::string& from) {
    Constraint constraint = m_constraint;
    std::erase_if(constraint.installed, [&](const Installed& each) {
      return each.from != from || !(each.build.empty() || is_within(toolkit, each.build));
    });
    Strings versions = offered_versions(m_component, from, toolkit, m_site);
    for (const auto& named : constraint.mentioned(true)) {
      if (can_install(m_component, {named, from}, toolkit, m_site)) {
        versions.push_back(named);
      }
    }
    // A package that says which toolkit it is for may stay, even if the catalog does not list it.
    for (const auto& installed : constraint.installed) {
      if (from == "system" && !installed.build.empty()) {
        versions.push_back(installed.version);
      }
    }
    for (const auto& release : admitted(with_rows(versions, m_known, is_library(m_component)),
                                        constraint, from, depth_of(m_component))) {
      if (release.knowledge == Release::Knowledge::listed) {
        add(release, from, toolkit);
      }
    }
  }

  void add_offered_libraries(const std::string& from) {
    const size_t before = m_options.size();
    for (const auto& toolkit : m_constraint.provided ? Strings{} : system_toolkits()) {
      add_built_for(toolkit, from);
    }
    // With no toolkit to offer it for, the clash of versions is still worth telling.
    const Strings offered = offered_versions(m_component, from, "", m_site);
    if (m_known.empty() && m_options.size() == before) {
      add_for_other_toolkits(from, offered);
    }
    for (auto release : admit(m_known, from)) {
      release.installed = nullptr;
      Option& option = add(release, from);
      if (!m_constraint.provided) {
        option.needs.push_back(not_offered(from, offered));
      }
    }
  }

  // For a library that has no table, only the offers tell which toolkits it is built for.
  void add_for_other_toolkits(const std::string& from, const Strings& offered) {
    if (std::ranges::any_of(offered,
                            [&](const std::string& each) { return m_constraint.admits(each); })) {
      for (const auto& row : m_site.catalog.rows("cuda")) {
        add_built_for(row["version"].text, from);
      }
    } else if (m_options.empty()) {
      Option& option = add({"", &no_row()}, from);
      option.needs = {not_offered(from, offered)};
    }
  }

  std::string m_component;
  const Framework* m_framework;
  const Constraint& m_constraint;
  const Constraints& m_constraints;
  const Site& m_site;
  const Options& m_toolkits;
  Releases m_known;
  size_t m_tier = 0;
  Options m_options;
};

}  // namespace

std::string system_name(const Facts& facts) {
  const std::string name(trim(facts.os + " " + facts.release));
  const char* const processor = facts.arch == "aarch64" ? " on aarch64" : "";
  return (name.empty() ? "this system" : name) + (facts.jetson ? " on a Jetson" : processor);
}

Options options_of(const std::string& component, const Constraints& constraints, const Site& site,
                   const Options& toolkits) {
  return Lister(component, constraints, site, toolkits).list();
}

}  // namespace provision::stack
