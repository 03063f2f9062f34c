#include "stack/needs.hpp"

#include <fmt/core.h>

#include "catalog/tables.hpp"
#include "stack/pins.hpp"
#include "stack/series.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

using Needs = std::vector<Need>;

// A bound that is a major version takes all of it, which "<= 8" does not say to a reader.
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

// "8.9" stands for 8.9 and all that follows it below 9.
std::string rest_of_major(const std::string& lowest) {
  return fmt::format(">= {}, <= {}", lowest, first_numbers(lowest, 1));
}

Need need(const std::string& on, const std::string& range, const std::string& reason = "",
          Strength strength = Strength::required, Strings from = {}) {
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

// For what follows from the build that provision installs, whatever else that release has.
Need firm(Need need) {
  need.firm = true;
  return need;
}

// A need for each key of the row that holds a range.
void add_range(Needs& needs, const Value& row, const char* key, const std::string& on,
               Strength strength = Strength::required) {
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

Need cudnn_need(const std::string& lowest, bool on_windows) {
  return need("cudnn", rest_of_major(lowest),
              "it loads " + library_of("cudnn", lowest, on_windows));
}

Need wheels_bring_none(const Option& framework, const std::string& component) {
  return never(component,
               framework.from == "pip"
                   ? fmt::format("has no working extra that brings {} from pip", component)
                   : fmt::format("from {} cannot have {} from pip", framework.from, component),
               {"pip"});
}

// For wheels that leave the toolkit's minor version to pip.
Need newest_toolkit_need(const std::string& lowest, const Catalog& catalog) {
  std::string newest = lowest;
  for (const auto& row : catalog.rows("cuda")) {
    const std::string& version = row["version"].text;
    if (is_within(version, first_numbers(lowest, 1)) && !is_unconfirmed(row) &&
        dotted(version) > dotted(newest)) {
      newest = version;
    }
  }
  return firm(
      need("cuda", ">= " + newest, "its wheels bring the newest", Strength::required, {"pip"}));
}

void add_tensorflow(Needs& needs, const Option& option, bool on_windows, const Catalog& catalog) {
  const Value& row = *option.row;
  const std::string& cuda = row["cuda"].text;
  const std::string& cudnn = row["cudnn"].text;
  const Value& toolkit = catalog.row("cuda", "version", cuda);
  append(needs,
         {need("cuda", toolkit["serves"].text_or(cuda),
               toolkit.has("loads") && !on_windows ? "it loads " + toolkit["loads"].text : ""),
          need("cuda", ">= " + cuda, "it was built with that", Strength::advised),
          need("cuda", cuda, "", Strength::preferred), cudnn_need(cudnn, on_windows)});
  const bool takes_newest = row["newest_cudnn"].flag() == true;
  if (!takes_newest) {
    needs.push_back(need("cudnn", cudnn, "", Strength::preferred));
  }
  if (option.from == "pip" && takes_newest) {
    append(needs, {newest_toolkit_need(cuda, catalog),
                   firm(need("cudnn", ">= " + cudnn, "its wheels bring none older",
                             Strength::required, {"pip"}))});
  } else if (option.from == "pip" && row.has("extra")) {
    append(needs, {need("cuda", cuda, "its wheels bring that", Strength::required, {"pip"}),
                   need("cudnn", row["pypi_cudnn"].text_or(cudnn), "its wheels bring that",
                        Strength::required, {"pip"}),
                   firm(need("cuda", ">= " + cuda, "its wheels bring none older",
                             Strength::required, {"pip"})),
                   firm(need("cudnn", ">= " + cudnn, "its wheels bring none older",
                             Strength::required, {"pip"}))});
  } else {
    append(needs, {wheels_bring_none(option, "cuda"), wheels_bring_none(option, "cudnn")});
  }
  if (const Value* newest = toolkit.find("newest_gpu")) {
    needs.push_back(
        worded(need("gpu", "<= " + first_numbers(newest->text, 1), "", Strength::advised),
               fmt::format("was built with cuda {}, so on cards after compute capability {} its "
                           "kernels must be compiled from PTX, which is slow and can fail",
                           cuda, newest->text)));
  }
  if (const std::string& major = row["tensorrt"].text; major == "none") {
    needs.push_back(never("tensorrt", "is built without TensorRT"));
    needs.back().strength = Strength::advised;
  } else if (!major.empty()) {
    needs.push_back(need("tensorrt", major, "it loads no other", Strength::advised));
  }
}

// Each build is an option of its own, and a refusal quotes only one, so the rule names them all.
Need build_need(const Option& option, const std::string& range, const Constraint& constraint,
                Strings from = {}) {
  if (constraint.indexes.has_pypi && constraint.build.empty()) {
    return firm(need("cuda", range, "pip gets its build for CUDA " + option.build,
                     Strength::required, std::move(from)));
  }
  Strings builds = (*option.row)["builds"].texts();
  std::ranges::sort(builds, {}, [](const std::string& build) { return dotted(build); });
  for (auto& build : builds) {
    build = option.component == "jax" ? in_words(rest_of_major(build)) : build;
  }
  return firm(worded(need("cuda", range, "", Strength::required, std::move(from)),
                     "needs the cuda of one of its builds: " + join(builds, ", ")));
}

// PyTorch pins its cuDNN, and the catalog knows that release only for PyPI's build on Linux.
Need torch_cudnn_need(const Option& option, bool on_windows) {
  const Value& row = *option.row;
  if (row.has("pypi_cudnn") && option.build == row["pypi"].text && !on_windows &&
      option.version == row["version"].text) {
    return need("cudnn", row["pypi_cudnn"].text, "its wheels bring that", Strength::required,
                {"pip"});
  }
  // Only the option that stands for the whole major version reaches the end of it.
  const std::string& major = row["cudnn"].text;
  return firm(worded(
      need("cudnn", rest_of_major(major + "." + k_above_all), "", Strength::required, {"pip"}),
      fmt::format("brings a cudnn {} of its own in its build for CUDA {}, so no release of that "
                  "can be named",
                  major, option.build)));
}

// JAX loads a cuDNN wheel in its environment before any other cuDNN.
void add_jax_bound(Needs& needs, const Value& torch, const Catalog& catalog) {
  const std::string& brought = torch["pypi_cudnn"].text;
  for (const auto& row : catalog.rows("jax")) {
    const std::string& lowest = row["cudnn"].text;
    if (is_within(brought, first_numbers(lowest, 1)) && dotted(brought) < dotted(lowest)) {
      needs.push_back(
          worded(need("jax", "!= " + row["version"].text, "", Strength::required, {"pip"}),
                 fmt::format("brings a cudnn below {}, which jax {} would load", lowest,
                             row["version"].text)));
    }
  }
}

void add_pytorch(Needs& needs, const Option& option, const Constraints& constraints,
                 const Catalog& catalog) {
  const Constraint& constraint = constraints.parts.at("pytorch");
  if (constraint.provided && constraint.indexes.has_pypi && constraint.build.empty()) {
    // A toolkit from elsewhere is there for other programs, and says nothing of this wheel's.
    const Value& own = catalog.row("cuda", "version", option.build);
    if (own.is_set() && constraints.has("cuda") &&
        constraints.parts.at("cuda").sources != Strings{"pip"}) {
      const Value& drivers = drivers_of(own, constraints.windows_driver, catalog);
      needs.push_back(need("driver", ">= " + drivers["floor"].text_or(drivers["driver"].text),
                           "in its build for CUDA " + option.build));
    }
  } else {
    needs.push_back(build_need(option, first_numbers(option.build, 1), constraint));
  }
  if (option.from == "conda") {
    needs.push_back(wheels_bring_none(option, "cuda"));
    return;
  }
  append(needs,
         {build_need(option, option.build, constraint, {"pip"}),
          need("cuda", option.build, "its wheels bring that, and run on it", Strength::advised)});
  if (is_in_range(option.build, ">= 11")) {
    // One that the recipe's packages take from conda may be there for another program.
    const Constraint* cudnn = constraints.has("cudnn") ? &constraints.parts.at("cudnn") : nullptr;
    const bool named =
        cudnn != nullptr && !cudnn->limits.empty() && (!cudnn->provided || cudnn->is_wheel);
    needs.push_back(need("cudnn", (*option.row)["cudnn"].text, "its wheels bring that",
                         named ? Strength::required : Strength::advised));
  }
  needs.push_back(torch_cudnn_need(option, constraints.on_windows));
  if (constraints.has("jax") && !constraints.parts.at("jax").for_cpu) {
    add_jax_bound(needs, *option.row, catalog);
  }
  // Its own toolkit runs, whichever lies beside it.
  const std::string reason = "in its build for CUDA " + option.build;
  if (const Value* newest = catalog.row("cuda", "version", option.build).find("newest_gpu")) {
    needs.push_back(firm(need("gpu", "<= " + first_numbers(newest->text, 1), reason)));
  }
  const Value& index = catalog.row("pytorch_indexes", "cuda", option.build);
  if (const Value* gpus = index.find("gpus")) {
    needs.push_back(need("gpu", gpus->text, reason));
  }
  if (index.has("glibc") && !option.row->has("glibc")) {
    add_glibc(needs, index);
    needs.back().rule += " " + reason;
  }
}

void add_jax(Needs& needs, const Option& option, const Catalog& catalog) {
  append(needs, {build_need(option, rest_of_major(option.build), {}),
                 cudnn_need((*option.row)["cudnn"].text, false)});
  const std::string major = first_numbers(option.build, 1);
  if (const Value* lowest = catalog.row("jax_builds", "cuda", major).find("cudnn")) {
    needs.push_back(need("cudnn", rest_of_major(lowest->text), "in its build for CUDA " + major));
  }
  if (option.from == "conda") {
    append(needs, {wheels_bring_none(option, "cuda"), wheels_bring_none(option, "cudnn")});
  } else {
    needs.push_back(newest_toolkit_need(option.build, catalog));
  }
}

void add_framework(Needs& needs, const Option& option) {
  const Value& row = *option.row;
  add_range(needs, row, "python", "python");
  add_range(needs, row, "advised_python", "python", Strength::preferred);
  add_range(needs, row, "gpus", "gpu");
  if (option.from == "pip") {
    add_glibc(needs, row);
  }
}

void add_pins(Needs& needs, const Option& option, const Constraints& constraints,
              const Catalog& catalog) {
  if (std::ranges::all_of(constraints.names(), is_component)) {
    return;
  }
  for (const auto& pin : pins_of(option, catalog)) {
    // conda's builds declare their own bounds.
    const bool binds = option.from == "pip" || !constraints.parts.at(option.component).provided ||
                       includes(torch_pairs(), pin.package);
    if (binds && constraints.has(pin.package) &&
        !pin.leaves_room_for(constraints.parts.at(pin.package))) {
      const Pin wider{pin.package, pin.tolerated};
      const bool warns =
          pin.unconfirmed ||
          (!pin.tolerated.empty() && wider.leaves_room_for(constraints.parts.at(pin.package)));
      needs.push_back(never(pin.package, (warns ? "wants " : "needs ") + pin.requirement));
      needs.back().strength = warns ? Strength::advised : Strength::required;
    }
  }
}

void add_windows_build(Needs& needs, const Option& option, const Catalog& catalog) {
  const Value* row = windows_build(option.component, option.version, catalog);
  if (row == nullptr) {
    needs.push_back(never("target",
                          "uses no GPU on native Windows; it does under WSL2, for which "
                          "see the recipe wsl2-conda-cuda11.8-tf2.14"));
    return;
  }
  add_range(needs, *row, "python", "python");
  if (row->has("builds") && !is_in_range(option.build, (*row)["builds"].text)) {
    needs.push_back(never("target", "has no Windows build for cuda " + option.build));
  }
  if (option.from != (*row)["from"].text_or(option.from)) {
    needs.push_back(
        never("target", "has CUDA builds for Windows only from " + (*row)["from"].text));
  }
}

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
  } else if (constraints.has("tensorflow")) {
    needs.push_back(never("cuda", rule, {"conda", "system", "tarball", "host"}));
  }
}

}  // namespace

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
  if (is_framework(component)) {
    add_framework(needs, option);
    add_pins(needs, option, constraints, catalog);
    if (constraints.parts.at(component).for_cpu) {
      std::erase_if(needs, [](const Need& each) { return each.on == "gpu"; });
      return needs;
    }
    if (constraints.on_windows) {
      add_windows_build(needs, option, catalog);
    }
  }
  if (component == "tensorflow") {
    add_tensorflow(needs, option, constraints.on_windows, catalog);
  } else if (component == "pytorch") {
    add_pytorch(needs, option, constraints, catalog);
  } else if (component == "jax") {
    add_jax(needs, option, catalog);
  } else if (component == "cuda") {
    add_cuda(needs, *option.row, drivers_of(*option.row, constraints.windows_driver, catalog));
  } else if (is_library(component)) {
    add_library(needs, option, constraints);
  }
  if (is_unconfirmed(*option.row)) {
    soften(needs);
  }
  // The rows describe the makers' builds, and a channel's may be for another toolkit.
  if (is_framework(component) && constraints.parts.at(component).is_built) {
    std::erase_if(needs, [](const Need& each) { return each.on == "cuda" || each.on == "cudnn"; });
  }
  return needs;
}

Needs pair_needs(const Option& option) {
  const Value* pythons = option.row->find("pairs_python");
  if (pythons == nullptr || option.from != "pip") {
    return {};
  }
  return {need("python", pythons->text, "its torchvision and torchaudio are built for no other")};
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
