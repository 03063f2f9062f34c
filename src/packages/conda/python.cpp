#include "packages/conda/python.hpp"

#include "packages/conda/tool.hpp"

namespace provision {

PythonBuild python_build(const std::string& version, const std::string& build) {
  return {version, matches_glob("*_cp3*t", build)};
}

std::optional<PythonBuild> python_in(const CondaRecords& records) {
  const auto found = records.find("python");
  return found == records.end()
             ? std::nullopt
             : std::optional(python_build(found->second.version, found->second.build));
}

std::string series_of(const PythonBuild& python) {
  const std::string& version = python.version;
  return version.substr(0, version.find('.', version.find('.') + 1)) +
         (python.free_threaded ? "t" : "");
}

std::optional<PythonBuild> next_python(const CondaRecords& records, const Solution& solution) {
  const auto now = python_in(records);
  const auto change = std::ranges::find(solution.changes, "python", &PackageChange::name);
  if (!now || change == solution.changes.end() || change->removes()) {
    return std::nullopt;
  }
  const PythonBuild next = python_build(change->to, change->build);
  return series_of(next) == series_of(*now) ? std::nullopt : std::optional(next);
}

SitePackages site_of(const PythonBuild& python, const Path& prefix, const host::FileView& files,
                     const User& user) {
  return {files,
          {prefix.is_windows() ? python_of(prefix) : prefix / ("bin/python" + series_of(python))},
          user};
}

}  // namespace provision
