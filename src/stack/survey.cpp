#include "stack/survey.hpp"

#include "catalog/tables.hpp"
#include "stack/candidates.hpp"
#include "stack/library_wheels.hpp"
#include "stack/releases.hpp"
#include "stack/select.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

std::string table_of(const std::string& component) {
  if (component == "gpu") {
    return "architectures";
  }
  return component == "driver" ? "driver_branches" : component;
}

// Where a part could be had from is another question, so each is taken to be there.
void add_part(Constraints& constraints, const std::string& component) {
  const Framework* framework = constraints.catalog->framework(component);
  Constraint constraint{.sources = {"conda"}, .provided = true};
  if (framework != nullptr) {
    constraint.sources = {"pip"};
  } else if (component == "driver") {
    constraint.sources = {"host"};
  } else if (component != "python") {
    constraint.sources = {"pip", "conda"};
  }
  constraints.parts.emplace(component, constraint);
  if (framework != nullptr) {
    add_part(constraints, "python");
  }
  if (framework != nullptr && !framework->extends.empty()) {
    add_part(constraints, framework->extends);
  }
  if (framework != nullptr || component == "cudnn") {
    add_part(constraints, "cuda");
  }
  if (framework != nullptr && framework->loads_toolkit()) {
    add_part(constraints, "cudnn");
  }
}

Constraints with(Constraints constraints, const std::string& component, const std::string& range) {
  if (component == "gpu") {
    constraints.cards = {{range, range}};
    return constraints;
  }
  add_part(constraints, component);
  constraints.parts.at(component).limits.push_back(range_limit(range, {}));
  return constraints;
}

// Warnings that the question has without this release are not held against it.
Fit fit_of(const Constraints& constraints, size_t warnings, const Site& site) {
  if (!can_meet(constraints, site)) {
    return Fit::no;
  }
  return warnings_of(choose(constraints, site)).size() > warnings ? Fit::with_warning : Fit::yes;
}

bool bears_on(const std::string& component, const Constraints& constraints,
              const Question& question) {
  if (component == "gpu" || component == "python") {
    return component == "gpu"
               ? constraints.cards.empty() && (constraints.has("cuda") || constraints.has("driver"))
               : constraints.has_framework();
  }
  if (constraints.is_framework(component)) {
    return !constraints.has_framework() || question.ranges.contains(component);
  }
  return constraints.has_framework() || constraints.parts.size() > 1 || !constraints.has("python");
}

void add_source(Answer& answer, const std::string& label, const Value& row) {
  const std::string line = label + ": " + row["source"].text;
  if (row.has("source") && !includes(answer.sources, line)) {
    answer.sources.push_back(line);
  }
}

void add_span(Answer& answer, const std::string& component, const Constraints& constraints,
              const Site& site) {
  Span span{component};
  Releases releases = releases_in(site.catalog.rows(table_of(component)));
  std::ranges::reverse(releases);
  const Value* newest = nullptr;
  for (const auto& release : releases) {
    const bool is_asked =
        !constraints.has(component) || constraints.parts.at(component).admits(release.version);
    if (is_asked && (component == "gpu" || !is_unconfirmed(*release.row))) {
      const Fit fit =
          fit_of(with(constraints, component, release.version), answer.warnings.size(), site);
      span.releases.emplace_back(release.version, fit);
      newest = fit != Fit::no ? release.row : newest;
    }
  }
  add_source(answer, component, newest != nullptr ? *newest : no_row());
  if (!span.releases.empty()) {
    answer.spans.push_back(span);
  }
}

void add_rules(Answer& answer, const Option& option, const Catalog& catalog) {
  for (const auto& need : option.needs) {
    const std::string rule = need.is_sentence ? need.rule : option.label + " " + need.rule;
    if (need.strength != Strength::preferred && need.range && need.from.empty() &&
        !includes(answer.rules, rule) && !(need.on == "gpu" && option.component == "gpu")) {
      answer.rules.push_back(rule);
    }
  }
  if (option.framework == nullptr) {
    return;
  }
  for (const auto& pin : pins_of(option, catalog)) {
    answer.rules.push_back(option.label + " goes with " + pin.requirement);
  }
  if (option.framework->packaging != Packaging::wheels &&
      windows_build(option.component, option.version, catalog) == nullptr) {
    answer.rules.push_back(option.label + " uses no GPU on native Windows, but does under WSL2");
  }
}

}  // namespace

Answer survey(const Question& question, const Catalog& catalog) {
  const Value stack;
  const Path folder;
  const Facts facts = catalog.fresh_facts({});
  const Site site{stack, folder, facts, catalog};
  Constraints constraints{.catalog = &catalog,
                          .cards = named_cards(Value::list_of(question.cards), catalog),
                          .on_target = false};
  for (const auto& [component, range] : question.ranges) {
    constraints = with(constraints, component, range);
    if (!includes(candidates_for(constraints, site).names, component)) {
      throw Error("the catalog has no " + component + " " + range,
                  "`provision versions` lists what it has");
    }
  }
  const Options chosen = choose(constraints, site);
  // To a recipe, "latest" leaves the choice open. A question is about the one that it comes to.
  for (const auto& [component, range] : question.ranges) {
    if (range == "latest") {
      constraints.parts.at(component).limits = {
          range_limit(find_option(chosen, component)->version, {})};
    }
  }
  Answer answer{.warnings = warnings_of(chosen)};
  for (const auto& option : chosen) {
    const bool is_asked = option.component == "gpu" || question.ranges.contains(option.component);
    if (is_asked) {
      answer.subjects.push_back(
          option.component == "gpu"
              ? option.label
              : constraints.parts.at(option.component).label(option.component));
    }
    if (is_asked || option.component == "cuda") {
      add_rules(answer, option, catalog);
      add_source(answer, option.component, *option.row);
    }
    if (option.component != "gpu" && constraints.has_framework()) {
      answer.example.push_back(option.label);
    }
  }
  Strings components = catalog.components();
  components.emplace_back("gpu");
  for (const auto& component : components) {
    const bool is_named =
        constraints.has(component) && !constraints.parts.at(component).mentioned(true).empty();
    if (!is_named && component != "tensorrt" && bears_on(component, constraints, question)) {
      add_span(answer, component, constraints, site);
    }
  }
  return answer;
}

}  // namespace provision::stack
