#include "stack/pins.hpp"

#include "catalog/tables.hpp"
#include "packages/pip/requirement.hpp"
#include "stack/releases.hpp"
#include "stack/series.hpp"

namespace provision::stack {
namespace {

// A release whose pair is not known takes none older than that of the release before it.
std::optional<Pin> pair_of(const Option& torch, const std::string& name, const Catalog& catalog) {
  for (const auto& release : releases_in(catalog.rows(torch.component))) {
    if (release.row->has(name) && dotted(release.version) <= dotted(torch.version)) {
      for (const auto& wider : (*release.row)["also_takes"].texts()) {
        if (PipRequirement::parse(wider).name() == name) {
          return Pin{name, wider, is_unconfirmed(*release.row)};
        }
      }
      const char* sign = release.version == torch.version ? "==" : ">=";
      return Pin{name, name + sign + (*release.row)[name].text, is_unconfirmed(*release.row)};
    }
  }
  return std::nullopt;
}

}  // namespace

// Where ranges overlap, the overlap starts at a bound, just after one, or after a bound's series.
bool Pin::leaves_room_for(const Constraint& constraint) const {
  Constraint both{.limits = constraint.limits};
  if (const auto limit = package_in(Value::of(requirement), "pip").limit) {
    both.limits.push_back(*limit);
  }
  Strings starts{"0"};
  for (const auto& bound : both.mentioned()) {
    append(starts, {bound, bound + ".0.0.1", next_series(bound)});
  }
  return std::ranges::any_of(starts, [&](const std::string& each) { return both.admits(each); });
}

bool is_pair(const std::string& package, const Catalog& catalog) {
  return includes(catalog.framework(Packaging::indexes).pairs, package);
}

Strings pairs_in(const Framework& framework, const Site& site) {
  if (has_key_for(framework, site.stack, site.catalog)) {
    const Value& words = site.stack[framework.name];
    return words.has("with") ? words["with"].texts() : framework.pairs;
  }
  Strings named;
  for (const auto& spec : site.stack["packages"].each()) {
    const std::string name = package_in(spec, manager_of(spec.text, "pip", site.catalog)).package;
    if (includes(framework.pairs, name)) {
      named.push_back(name);
    }
  }
  return named;
}

bool is_pinned(const std::string& package, const Catalog& catalog) {
  return is_pair(package, catalog) ||
         std::ranges::any_of(catalog.rows("companions"), [&](const Value& row) {
           return PipRequirement::parse(row["pin"].text).name() == package;
         });
}

std::vector<Pin> companions_of(const Option& framework, const Catalog& catalog) {
  std::vector<Pin> pins;
  for (const auto& row : catalog.rows("companions")) {
    if (row["framework"].text == framework.component &&
        is_in_range(framework.version, row["versions"].text)) {
      const std::string& pin = row["pin"].text;
      pins.push_back(
          {PipRequirement::parse(pin).name(), pin, is_unconfirmed(row), row["tolerates"].text});
    }
  }
  return pins;
}

std::vector<Pin> pins_of(const Option& framework, const Catalog& catalog) {
  std::vector<Pin> pins = companions_of(framework, catalog);
  for (const auto& name : framework.framework != nullptr ? framework.framework->pairs : Strings{}) {
    if (const auto pair = pair_of(framework, name, catalog)) {
      pins.push_back(*pair);
    }
  }
  return pins;
}

}  // namespace provision::stack
