#include "packages/pip/markers.hpp"

#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "util/versions/pep508_marker.hpp"

namespace provision {
namespace {

versions::MarkerValues values_of(const Facts& facts, const std::string& extra) {
  const bool windows = facts.is_windows();
  return {{"os_name", windows ? "nt" : "posix"},
          {"sys_platform", windows ? "win32" : "linux"},
          {"platform_system", windows ? "Windows" : "Linux"},
          {"platform_machine", windows ? "AMD64" : facts.arch},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"python_implementation", "CPython"},
          {"extra", extra}};
}

}  // namespace

std::optional<bool> marker_holds(const PipRequirement& requirement, const Facts& facts,
                                 const std::string& python, const std::string& extra) {
  if (requirement.marker().empty()) {
    return true;
  }
  versions::MarkerValues values = values_of(facts, extra);
  const Strings numbers = split(python, '.');
  if (numbers.size() < 2) {
    return versions::evaluate_marker(requirement.marker(), values);
  }
  const std::string series = numbers[0] + "." + numbers[1];
  values["python_version"] = series;
  const auto holds_for = [&](const char* patch) {
    values["python_full_version"] = series + "." + (numbers.size() > 2 ? numbers[2] : patch);
    values["implementation_version"] = values["python_full_version"];
    return versions::evaluate_marker(requirement.marker(), values);
  };
  const auto for_first = holds_for("0");
  return for_first == holds_for("99") ? for_first : std::nullopt;
}

std::string version_of_python(const host::FileView& files, const Path& python) {
  const Path prefix = prefix_of(python);
  if (const CondaRecords records = read_conda_records(files, prefix); records.contains("python")) {
    return records.at("python").version;
  }
  for (const auto& line : split_lines(files.read(prefix / "pyvenv.cfg").value_or(""))) {
    const Strings words = split_words(line);
    if (words.size() == 3 && (words[0] == "version" || words[0] == "version_info")) {
      return words[2];
    }
  }
  constexpr std::string_view k_stem = "python";
  for (const auto& name : python.is_windows() ? files.list(prefix) : Strings{}) {
    if (matches_glob("python3?*.dll", to_lower(name)) && !contains(name, "_")) {
      return name.substr(k_stem.size(), name.find('.') - k_stem.size()).insert(1, ".");
    }
  }
  const std::string name = files.resolve(python).name();
  return matches_glob("python?.*", name) && !python.is_windows()
             ? name.substr(k_stem.size(), name.find_last_of("0123456789") + 1 - k_stem.size())
             : "";
}

}  // namespace provision
