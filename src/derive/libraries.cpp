// This file derives the releases of CUDA and cuDNN from the names of their wheels on PyPI.

#include <fmt/core.h>

#include "derive/reader.hpp"
#include "stack/releases.hpp"

namespace provision::derive {

// The toolkits of one major version have the same libraries, cards and lowest driver. Nothing on
// PyPI states those for a new major version.
Rows derive_cuda(Reader& reader, const Rows& known) {
  Rows rows = known;
  Value last = *stack::releases_in(reader.catalog.rows("cuda")).front().row;
  const std::string driver = last["driver"].text;
  for (const auto& release : reader.releases("pypi", "cuda-toolkit")) {
    const std::string series = stack::first_numbers(release.version, 2);
    if (stack::dotted(series) <= stack::dotted(last["version"].text)) {
      continue;
    }
    if (!stack::is_within(series, stack::first_numbers(last["version"].text, 1))) {
      add_once(reader.notes,
               fmt::format("CUDA {} is a new major version. Builds for it need a newer provision, "
                           "or a row of `cuda` in --catalog",
                           series));
      continue;
    }
    for (const char* key : {"newest_gpu", "conda", "conda_libraries"}) {
      last.erase(key);
    }
    last.set("version", Value::of(series));
    last.set("source",
             Value::of("cuda-toolkit on PyPI; its own driver is " + driver + " or later"));
    replace_series(rows, series, {last}, "cuda", reader.catalog);
  }
  return rows;
}

Rows derive_cudnn(Reader& reader, Rows known) {
  const stack::Catalog& catalog = reader.catalog;
  Strings majors;
  for (const auto& row : catalog.rows("cuda")) {
    if (catalog.meets_threshold("cudnn-is-on-pypi", row["version"].text)) {
      add_once(majors, stack::first_numbers(row["version"].text, 1));
    }
  }
  std::ranges::sort(majors, {}, stack::dotted);
  std::map<Version, std::pair<Release, Strings>> releases;
  for (const auto& major : majors) {
    for (const auto& release : reader.releases("pypi", catalog.package("cudnn-wheel", major))) {
      auto& entry = releases[stack::dotted(release.version)];
      entry.first = release;
      entry.second.push_back(major);
    }
  }
  for (const auto& entry : releases) {
    const auto& [release, cudas] = entry.second;
    if (needs_reading(release, "cudnn", known, reader)) {
      const std::string range =
          cudas.size() == 1 ? cudas[0] : fmt::format(">= {}, <= {}", cudas[0], cudas.back());
      replace_series(known, release.version,
                     {Value::map_of({{"version", Value::of(release.version)},
                                     {"cuda", Value::of(range)},
                                     {"glibc", glibc_column(*release.wheel_for("x86_64"), catalog)},
                                     {"source", Value::of("the wheels on PyPI")}})},
                     "cudnn", catalog);
    }
  }
  return known;
}

}  // namespace provision::derive
