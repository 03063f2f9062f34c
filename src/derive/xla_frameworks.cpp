// This file derives the releases of TensorFlow and JAX from their wheels on PyPI.

#include <fmt/core.h>

#include "derive/reader.hpp"
#include "recipe/yaml.hpp"
#include "stack/releases.hpp"

namespace provision::derive {
namespace {

constexpr const char* k_build_file = "tensorflow/python/platform/build_info.py";

std::string lowest_of(const Contents& contents, const Strings& globs) {
  const std::string pinned = contents.bound(globs, "==");
  return pinned.empty() ? contents.bound(globs, ">=") : pinned;
}

std::string lowest_cuda(const Contents& contents) {
  return stack::first_numbers(lowest_of(contents, {"nvidia-cuda-runtime*", "cuda-toolkit"}), 2);
}

// The list reads ['sm_60', 'sm_70', 'compute_90'], with the oldest first.
Value oldest_card(const std::string& build) {
  const std::string first = quoted_after(build, "'cuda_compute_capabilities', [");
  const auto number = parse_number(first.substr(first.find('_') + 1));
  return number ? Value::of(fmt::format(">= {}.{}", *number / 10, *number % 10)) : Value{};
}

// A release that does not state its cards is taken to keep those of the one before it.
Value tensorflow_row(const Release& release, const Contents& contents, const Value& before,
                     const stack::Catalog& catalog) {
  const std::string cuda = lowest_cuda(contents);
  const std::string cudnn = lowest_of(contents, {"nvidia-cudnn*"});
  if (cuda.empty() || cudnn.empty()) {
    throw Error("its wheel does not say which CUDA and cuDNN it is for");
  }
  const bool pins = !contents.bound({"nvidia-cudnn*"}, "==").empty();
  const std::string build = contents.file(k_build_file);
  const Value cards = oldest_card(build);
  return Value::map_of(
      {{"version", Value::of(stack::first_numbers(release.version, 2))},
       {"newest", Value::of(release.version)},
       {"python", Value::of(release.pythons())},
       {"cuda", Value::of(cuda)},
       {"cudnn", Value::of(pins ? stack::first_numbers(cudnn, 2) : short_version(cudnn))},
       {"pypi_cudnn", pins ? Value::of(stack::first_numbers(cudnn, 3)) : Value{}},
       {"newest_cudnn", pins ? Value{} : Value::of("true")},
       {"tensorrt", contains(build, "'is_tensorrt_build', False") ? Value::of("none") : Value{}},
       {"extra",
        text_if_any(quoted_after(contents.requirement({"nvidia-cudnn*"})->marker(), "extra"))},
       {"gpus", cards.is_set() ? cards : before["gpus"]},
       {"glibc", glibc_column(*release.wheel_for("x86_64"), catalog)},
       {"source",
        Value::of(cards.is_set() ? "the wheels on PyPI"
                                 : "the wheels on PyPI; an earlier release for the cards")}});
}

// This is a release's plugin for one major version of CUDA.
struct Plugin {
  std::string major;
  Release release;
};

// The plugins come with the oldest CUDA first.
Value jax_row(const std::vector<Plugin>& plugins, const std::map<std::string, Contents>& contents,
              const stack::Catalog& catalog) {
  const Release& release = plugins.front().release;
  Strings builds;
  std::string cudnn;
  Value higher;
  for (const auto& plugin : plugins) {
    const auto own = contents.find(plugin.release.wheel_for("x86_64")->name);
    const std::string lowest =
        own == contents.end() ? "" : short_version(lowest_of(own->second, {"nvidia-cudnn*"}));
    if (lowest.empty()) {
      throw Error("its plugin does not say which cuDNN it needs");
    }
    const std::string cuda = lowest_cuda(own->second);
    builds.insert(builds.begin(), contains(cuda, ".") ? cuda : plugin.major + ".0");
    cudnn = cudnn.empty() ? lowest : cudnn;
    if (lowest != cudnn) {
      higher.set(plugin.major, Value::of(lowest));
    }
  }
  return Value::map_of({{"version", Value::of(release.version)},
                        {"python", Value::of(release.pythons())},
                        {"builds", Value::list_of(builds)},
                        {"cudnn", Value::of(cudnn)},
                        {"cudnn_for", higher},
                        {"glibc", glibc_column(*release.wheel_for("x86_64"), catalog)},
                        {"source", Value::of("the wheels of its plugins on PyPI")}});
}

// One row stands for a whole series whose releases agree.
Rows as_series(Rows rows, const std::string& series) {
  const auto facts = [](Value row) {
    row.erase("version");
    return recipe::to_yaml(row);
  };
  if (rows.front()["version"].text != series + ".0" ||
      !std::ranges::all_of(rows, [&](const Value& row) { return facts(row) == facts(rows[0]); })) {
    return rows;
  }
  rows.front().set("newest", rows.back()["version"]);
  rows.front().set("version", Value::of(series));
  return {rows.front()};
}

using Plugins = std::map<Version, std::vector<Plugin>>;

// Returns the plugins of each release, for the series that are to be read.
std::map<std::string, Plugins> plugins_to_read(Reader& reader, const Rows& known) {
  const stack::Catalog& catalog = reader.catalog;
  std::map<std::string, Plugins> by_series;
  Strings stale;
  for (const auto& build : catalog.rows("jax_builds")) {
    const std::string& major = build["cuda"].text;
    for (const auto& release : reader.releases("pypi", catalog.package("plugin-wheel", major))) {
      const std::string series = stack::first_numbers(release.version, 2);
      if (catalog.meets_threshold("derived-jax", release.version)) {
        by_series[series][stack::dotted(release.version)].push_back({major, release});
      }
      if (needs_reading(release, "jax", known, reader)) {
        stale.push_back(series);
      }
    }
  }
  std::erase_if(by_series, [&](const auto& entry) { return !includes(stale, entry.first); });
  return by_series;
}

}  // namespace

Rows derive_tensorflow(Reader& reader, Rows known) {
  const stack::Framework& framework = reader.catalog.framework(stack::Packaging::toolkit);
  std::map<Version, Release> newest;
  for (const auto& release : reader.releases("pypi", framework.package())) {
    newest[stack::dotted(stack::first_numbers(release.version, 2))] = release;
  }
  // An index that lacks a series' last release must not take its row back.
  std::erase_if(newest, [&](const auto& entry) {
    const Value& row = reader.catalog.row(framework.name, "version", entry.first.str());
    return !needs_reading(entry.second, framework.name, known, reader) ||
           stack::dotted(entry.second.version) < stack::dotted(row["newest"].text_or("0"));
  });
  std::vector<const Wheel*> wheels;
  wheels.reserve(newest.size());
  for (const auto& entry : newest) {
    wheels.push_back(entry.second.wheel_for("x86_64"));
  }
  const auto contents = reader.contents(wheels, {k_build_file});
  for (const auto& [series, release] : newest) {
    Value before;
    for (const auto& row : known) {
      before = stack::dotted(row["version"].text) < series ? row : before;
    }
    try {
      if (const auto own = contents.find(release.wheel_for("x86_64")->name);
          own != contents.end()) {
        replace_series(known, series.str(),
                       {tensorflow_row(release, own->second, before, reader.catalog)},
                       framework.name, reader.catalog);
      }
    } catch (const Error& error) {
      reader.problems.push_back(fmt::format("tensorflow {}: {}", release.version, error.what()));
    }
  }
  return known;
}

Rows derive_jax(Reader& reader, Rows known) {
  const auto by_series = plugins_to_read(reader, known);
  std::vector<const Wheel*> wheels;
  for (const auto& series : by_series) {
    for (const auto& entry : series.second) {
      for (const auto& plugin : entry.second) {
        wheels.push_back(plugin.release.wheel_for("x86_64"));
      }
    }
  }
  const auto contents = reader.contents(wheels, {});
  for (const auto& [series, releases] : by_series) {
    try {
      Rows rows;
      for (const auto& entry : releases) {
        rows.push_back(jax_row(entry.second, contents, reader.catalog));
      }
      // An index that lacks some of the series must not take their rows away.
      const bool lacks_some =
          std::ranges::any_of(known, [&, &name = series, &all = releases](const Value& row) {
            const std::string last = row["newest"].text_or(row["version"].text);
            return stack::is_within(last, name) && !all.contains(stack::dotted(last));
          });
      if (!lacks_some) {
        replace_series(known, series, as_series(rows, series), "jax", reader.catalog);
      }
      for (const auto& row : lacks_some ? rows : Rows{}) {
        replace_series(known, row["version"].text, {row}, "jax", reader.catalog);
      }
    } catch (const Error& error) {
      reader.problems.push_back(fmt::format("jax {}: {}", series, error.what()));
    }
  }
  return known;
}

}  // namespace provision::derive
