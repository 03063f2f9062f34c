#include "stack/needs.hpp"

#include <fmt/core.h>

#include "stack/series.hpp"
#include "stack/tables.hpp"

namespace provision::stack {
namespace {

using Needs = std::vector<Need>;

Need need(const std::string& on, const std::string& range, const std::string& reason = "",
          Strength strength = Strength::required, Strings from = {}) {
  return {on, VersionRange::parse(Scheme::dotted, range),
          fmt::format("{} {} {}{}", strength == Strength::required ? "needs" : "wants",
                      on == "gpu" ? "compute capability" : on, range,
                      reason.empty() ? "" : " (" + reason + ")"),
          strength, std::move(from)};
}

// A need for each key of the row that holds a range.
void add_range(Needs& needs, const Value& row, const char* key, const std::string& on,
               Strength strength = Strength::required) {
  if (row.has(key)) {
    needs.push_back(need(on, row[key].text, "", strength));
  }
}

Need cudnn_need(const std::string& lowest) {
  const std::string major = first_numbers(lowest, 1);
  return need("cudnn", lowest == major ? major : fmt::format(">= {}, <= {}", lowest, major),
              "it loads libcudnn.so." + major);
}

Need wheels_bring_none(const Option& framework, const std::string& component) {
  return never(component, fmt::format("from {} cannot have {} from pip", framework.from, component),
               {"pip"});
}

void add_tensorflow(Needs& needs, const Option& option, const Catalog& catalog) {
  const Value& row = *option.row;
  const std::string& cuda = row["cuda"].text;
  const std::string& cudnn = row["cudnn"].text;
  const Value& toolkit = catalog.row("cuda", "version", cuda);
  append(needs, {need("cuda", toolkit["serves"].text_or(cuda),
                      toolkit.has("loads") ? "it loads " + toolkit["loads"].text : ""),
                 need("cuda", ">= " + cuda, "it was built with that", Strength::advised),
                 need("cuda", cuda, "", Strength::preferred), cudnn_need(cudnn),
                 need("cudnn", cudnn, "", Strength::preferred)});
  if (option.from == "pip" && row.has("extra")) {
    append(needs, {need("cuda", cuda, "its wheels bring that", Strength::required, {"pip"}),
                   need("cudnn", cudnn, "its wheels bring that", Strength::required, {"pip"})});
  } else {
    append(needs, {wheels_bring_none(option, "cuda"), wheels_bring_none(option, "cudnn")});
  }
  if (const std::string& major = row["tensorrt"].text; major == "none") {
    needs.push_back(never("tensorrt", "is built without TensorRT"));
    needs.back().strength = Strength::advised;
  } else if (!major.empty()) {
    needs.push_back(need("tensorrt", major, "it loads no other", Strength::advised));
  }
}

void add_pytorch(Needs& needs, const Option& option, const Wishes& wishes, const Catalog& catalog) {
  const std::string builds = "its builds are for " + join((*option.row)["builds"].texts(), ", ");
  const std::string major = first_numbers(option.build, 1);
  needs.push_back(need("cuda", major, builds));
  if (option.from == "conda") {
    needs.push_back(wheels_bring_none(option, "cuda"));
    return;
  }
  append(needs,
         {need("cuda", option.build, builds, Strength::required, {"pip"}),
          need("cuda", option.build, "its wheels bring that, and run on it", Strength::advised)});
  if (is_in_range(option.build, ">= 11")) {
    const bool named = wishes.has("cudnn") && !wishes.parts.at("cudnn").limits.empty();
    needs.push_back(need("cudnn", (*option.row)["cudnn"].text, "its wheels bring that",
                         named ? Strength::required : Strength::advised));
  }
  // Its own toolkit runs, whichever lies beside it.
  if (const Value& toolkit = catalog.row("cuda", "version", option.build);
      toolkit.has("newest_gpu")) {
    needs.push_back(need("gpu", "<= " + first_numbers(toolkit["newest_gpu"].text, 1),
                         "in its build for CUDA " + option.build));
  }
  if (const Value& index = catalog.row("pytorch_indexes", "cuda", option.build);
      index.has("gpus")) {
    needs.push_back(need("gpu", index["gpus"].text, "in its build for CUDA " + option.build));
  }
}

void add_jax(Needs& needs, const Option& option, const Catalog& catalog) {
  const std::string major = first_numbers(option.build, 1);
  append(needs, {need("cuda", fmt::format(">= {}, <= {}", option.build, major),
                      "in its build for CUDA " + major),
                 cudnn_need((*option.row)["cudnn"].text)});
  if (option.from == "conda") {
    append(needs, {wheels_bring_none(option, "cuda"), wheels_bring_none(option, "cudnn")});
    return;
  }
  std::string newest = option.build;
  for (const auto& row : catalog.rows("cuda")) {
    const std::string& version = row["version"].text;
    if (is_within(version, major) && !is_unconfirmed(row) && dotted(version) > dotted(newest)) {
      newest = version;
    }
  }
  needs.push_back(
      need("cuda", ">= " + newest, "its wheels bring the newest", Strength::required, {"pip"}));
}

void add_framework(Needs& needs, const Option& option) {
  const Value& row = *option.row;
  add_range(needs, row, "python", "python");
  add_range(needs, row, "advised_python", "python", Strength::preferred);
  add_range(needs, row, "gpus", "gpu");
  if (row.has("glibc") && option.from == "pip") {
    needs.push_back(need("target", ">= " + row["glibc"].text));
    needs.back().rule = fmt::format("needs glibc {} or later", row["glibc"].text);
  }
}

void add_cuda(Needs& needs, const Value& row) {
  const std::string& driver = row["driver"].text;
  append(needs, {need("driver", ">= " + row["floor"].text_or(driver)),
                 need("gpu", ">= " + row["oldest_gpu"].text)});
  if (row.has("floor")) {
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

void add_library(Needs& needs, const Option& option, const Wishes& wishes) {
  const Value& row = *option.row;
  const bool by_conda = option.from == "conda" && !wishes.parts.at(option.component).provided;
  if (option.build.empty()) {
    add_range(needs, row, by_conda && row.has("conda") ? "conda" : "cuda", "cuda");
  } else {
    needs.push_back(need("cuda", option.build, "it is built for that"));
  }
  add_range(needs, row, "gpus", "gpu");
  add_range(needs, row, "advised_gpus", "gpu", Strength::advised);
  const std::string rule = fmt::format("from {} needs a cuda from there too", option.from);
  if (option.from == "conda") {
    needs.push_back(never("cuda", rule, {"pip"}));
  } else if (option.from != "pip") {
    needs.push_back(never("cuda", rule, {"pip", "conda"}));
  } else if (wishes.has("tensorflow")) {
    needs.push_back(never("cuda", rule, {"conda", "system", "tarball", "host"}));
  }
}

}  // namespace

Need never(std::string on, std::string rule, Strings from) {
  return {std::move(on), std::nullopt, std::move(rule), Strength::required, std::move(from)};
}

void soften(Needs& needs) {
  for (auto& each : needs) {
    if (each.range && each.strength == Strength::required) {
      each.strength = Strength::advised;
      each.rule += ", which is unconfirmed";
    }
  }
}

Needs needs_of(const Option& option, const Wishes& wishes, const Catalog& catalog) {
  Needs needs;
  const std::string& component = option.component;
  if (is_framework(component)) {
    add_framework(needs, option);
  }
  if (component == "tensorflow") {
    add_tensorflow(needs, option, catalog);
  } else if (component == "pytorch") {
    add_pytorch(needs, option, wishes, catalog);
  } else if (component == "jax") {
    add_jax(needs, option, catalog);
  } else if (component == "cuda") {
    add_cuda(needs, *option.row);
  } else if (component == "cudnn" || component == "tensorrt") {
    add_library(needs, option, wishes);
  }
  if (is_unconfirmed(*option.row)) {
    soften(needs);
  }
  return needs;
}

Needs card_needs(const Value& architecture, const Catalog& catalog) {
  Needs needs{need("driver", ">= " + architecture["first_driver"].text)};
  if (const Value* last = architecture.find("last_driver")) {
    needs.push_back(
        need("driver", "<= " + last->text, "later ones drop " + architecture["name"].text));
  }
  for (const auto& other : catalog.rows("architectures")) {
    if (architecture["module"].text == "open" && other["module"].text == "proprietary") {
      needs.push_back(need("gpu", "!= " + other["version"].text));
      needs.back().rule = fmt::format("needs the open kernel module, and {} the proprietary one",
                                      other["name"].text);
    }
  }
  if (is_unconfirmed(architecture)) {
    soften(needs);
  }
  return needs;
}

}  // namespace provision::stack
