#include "stack/needs.hpp"

#include <fmt/core.h>

#include "catalog/tables.hpp"
#include "stack/framework_needs.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

void add_cuda(Needs& needs, const Value& row, const Value& drivers) {
  const std::string& driver = drivers["driver"].text;
  append(needs, {need("driver", ">= " + drivers["floor"].text_or(driver)),
                 need("gpu", ">= " + row["oldest_gpu"].text)});
  if (drivers["floor"].text_or(driver) != driver) {
    needs.push_back(need("driver", ">= " + driver,
                         "an older one runs its programs, but cannot compile its PTX",
                         Strength::advised));
  }
  // Machine code runs on later cards of the same major version.
  if (const Value* newest = row.find("newest_gpu")) {
    append(needs, {need("gpu", "<= " + first_numbers(newest->text, 1),
                        "it knows no card after " + newest->text),
                   need("gpu", "<= " + newest->text, "later cards run code made for older ones",
                        Strength::advised)});
  }
}

void add_library(Needs& needs, const Option& option, const Constraints& constraints) {
  const Value& row = *option.row;
  const bool by_conda = option.from == "conda" && !constraints.parts.at(option.component).provided;
  if (by_conda && row.has("conda")) {
    needs.push_back(need("cuda", row["conda"].text, "in conda-forge's build"));
  } else if (option.build.empty()) {
    add_range(needs, row, "cuda", "cuda");
  } else {
    needs.push_back(firm(need("cuda", option.build, "it is built for that")));
  }
  if (row.has("gpus")) {
    // A later release never takes back a card that this one has dropped.
    needs.push_back(need("gpu", row["gpus"].text));
    needs.back().firm = !is_unconfirmed(row);
  }
  add_glibc(needs, row);
  add_range(needs, row, "advised_gpus", "gpu", Strength::advised);
  const std::string rule = fmt::format("from {} needs a cuda from there too", option.from);
  if (option.from == "conda") {
    needs.push_back(never("cuda", rule, {"pip"}));
  } else if (option.from != "pip") {
    needs.push_back(never("cuda", rule, {"pip", "conda"}));
  } else if (constraints.has(Packaging::toolkit)) {
    needs.push_back(never("cuda", rule, {"conda", "system", "tarball", "host"}));
  }
}

}  // namespace

std::string in_words(const std::string& range) {
  Strings bounds = split(range, ',');
  const Strings last = split_words(bounds.back());
  if (last.empty() || !parse_number(last.back()) || (last.size() > 1 && last.front() != "<=")) {
    return range;
  }
  const std::string& major = last.back();
  const Strings first = split_words(bounds.front());
  if (bounds.size() != 2 || first.size() != 2 || first.front() != ">=") {
    return range + ".x";
  }
  if (!is_within(first.back(), major)) {
    return fmt::format("{} to {}.x", first.back(), major);
  }
  return dotted(first.back()) == dotted(major)
             ? major + ".x"
             : fmt::format("{} or a later {}.x", first.back(), major);
}

std::string rest_of_major(const std::string& lowest) {
  return fmt::format(">= {}, <= {}", lowest, first_numbers(lowest, 1));
}

Need need(const std::string& on, const std::string& range, const std::string& reason,
          Strength strength, Strings from) {
  return {
      on, VersionRange::parse(Scheme::dotted, range),
      fmt::format("{} {} {}{}", strength == Strength::required ? "needs" : "wants",
                  on == "gpu" ? "compute capability" : on, on == "driver" ? range : in_words(range),
                  reason.empty() ? "" : " (" + reason + ")"),
      strength, std::move(from)};
}

Need worded(Need need, std::string rule) {
  need.rule = std::move(rule);
  return need;
}

Need firm(Need need) {
  need.firm = true;
  return need;
}

void add_range(Needs& needs, const Value& row, const char* key, const std::string& on,
               Strength strength) {
  if (row.has(key)) {
    needs.push_back(need(on, row[key].text, "", strength));
  }
}

void add_glibc(Needs& needs, const Value& row) {
  if (row.has("glibc")) {
    needs.push_back(worded(need("target", ">= " + row["glibc"].text),
                           fmt::format("needs glibc {} or later", row["glibc"].text)));
  }
}

Need never(std::string on, std::string rule, Strings from) {
  return {std::move(on), std::nullopt, std::move(rule), Strength::required, std::move(from)};
}

void soften(Needs& needs) {
  for (auto& each : needs) {
    if (each.range && !each.firm && each.strength == Strength::required) {
      each.strength = Strength::advised;
      each.rule += ", which is unconfirmed";
    }
  }
}

Needs needs_of(const Option& option, const Constraints& constraints, const Catalog& catalog) {
  Needs needs;
  const std::string& component = option.component;
  if (option.framework != nullptr) {
    needs = framework_needs(option, constraints, catalog);
    if (constraints.parts.at(component).for_cpu) {
      return needs;
    }
  } else if (component == "cuda") {
    add_cuda(needs, *option.row, drivers_of(*option.row, constraints.windows_driver, catalog));
  } else if (is_library(component)) {
    add_library(needs, option, constraints);
  }
  if (is_unconfirmed(*option.row)) {
    soften(needs);
  }
  // The rows describe the makers' builds, and a channel's may be for another toolkit.
  if (option.framework != nullptr && constraints.parts.at(component).is_built) {
    std::erase_if(needs, [](const Need& each) { return each.on == "cuda" || each.on == "cudnn"; });
  }
  return needs;
}

Needs pair_needs(const Option& option) {
  const Value* pythons = option.row->find("pairs_python");
  if (pythons == nullptr || option.from != "pip") {
    return {};
  }
  return {
      need("python", pythons->text,
           fmt::format("its {} are built for no other", join(option.framework->pairs, " and ")))};
}

Needs later_needs(const Option& option) {
  const Value& row = *option.row;
  const std::string series = first_numbers(row["version"].text, 2);
  if (!row.has("later_gpus") || is_within(option.version, series)) {
    return {};
  }
  return {need("gpu", row["later_gpus"].text,
               fmt::format("{} is announced as the last release for other cards, so expect no "
                           "build that runs on them",
                           series),
               Strength::advised)};
}

Needs module_needs(const std::string& module, const std::string& where, const Catalog& catalog) {
  Needs needs;
  for (const auto& row : catalog.rows("architectures")) {
    if (const std::string& needed = row["module"].text; needed != "either" && needed != module) {
      needs.push_back(worded(need("gpu", "!= " + row["version"].text),
                             fmt::format("has the {} kernel module{}, and {} needs the {} one",
                                         module, where, row["name"].text, needed)));
      needs.back().strength = is_unconfirmed(row) ? Strength::advised : Strength::required;
    }
  }
  return needs;
}

Needs card_needs(const Value& architecture, bool windows_driver, const Catalog& catalog) {
  Needs needs{need("driver", ">= " + architecture["first_driver"].text)};
  if (const Value* last = architecture.find("last_driver")) {
    needs.push_back(need("driver", up_to_branch(last->text, windows_driver, catalog),
                         "later ones drop " + architecture["name"].text));
  }
  for (const auto& other : catalog.rows("architectures")) {
    if (!windows_driver && architecture["module"].text == "open" &&
        other["module"].text == "proprietary") {
      needs.push_back(worded(need("gpu", "!= " + other["version"].text),
                             fmt::format("needs the open kernel module, and {} the proprietary one",
                                         other["name"].text)));
    }
  }
  if (is_unconfirmed(architecture)) {
    soften(needs);
  }
  return needs;
}

}  // namespace provision::stack
