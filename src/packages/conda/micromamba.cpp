#include "packages/conda/micromamba.hpp"

#include "packages/python/installed_tool.hpp"

namespace provision {

Bootstrap micromamba_for(const Setting& setting) {
  const Facts& facts = setting.machine.facts;
  if (setting.bootstrap) {
    return *setting.bootstrap;
  }
  if (facts.is_windows()) {
    const auto rows = setting.catalog("windows_micromamba");
    return {download_in(row_with(rows, "package", "micromamba")),
            download_in(row_with(rows, "package", "vc14_runtime"))};
  }
  const Value row = row_with(setting.catalog("micromamba"), "arch", facts.arch);
  if (!row.is_set()) {
    throw Error("there is no conda here, and the catalog has no micromamba for " + facts.arch,
                "install conda or micromamba, or add a row with --catalog");
  }
  return {download_in(row)};
}

}  // namespace provision
