#include "packages/pip/requirement.hpp"

#include <fmt/core.h>

#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "util/error.hpp"
#include "util/versions/pep440.hpp"
#include "util/versions/pep508_marker.hpp"
#include "util/versions/scan.hpp"

namespace provision {
namespace {

using versions::take;
using versions::take_until;
using versions::take_while;

constexpr const char* k_requirement_hint =
    R"(write it like numpy, tensorflow==2.14.0 or "jax[cuda12]>=0.4")";

std::string checked_name(std::string_view name) {
  if (!is_word(name, "._-") || !is_word(name.substr(0, 1), "") ||
      !is_word(name.substr(name.size() - 1), "")) {
    throw Error(name.empty() ? "a name is missing" : fmt::format("'{}' is not a name", name));
  }
  return normalize_python_name(name);
}

// pip takes a word that ends like an archive for a file, though it would be a valid name.
bool is_file_or_address(std::string_view text) {
  static const Strings k_endings =
      split_words(".whl .zip .tar .tar.gz .tgz .tar.bz2 .tbz .tar.xz .txz .tlz .tar.lz .tar.lzma");
  const std::string lower = to_lower(trim(text.substr(0, text.find('['))));
  return text.starts_with('.') || text.find_first_of("/\\@:") != std::string_view::npos ||
         std::ranges::any_of(k_endings, [&](const auto& end) { return lower.ends_with(end); });
}

Strings take_extras(std::string_view& text) {
  take_while(text, versions::is_blank);
  if (!take(text, "[")) {
    return {};
  }
  const std::string_view list = trim(take_until(text, "]"));
  if (!take(text, "]")) {
    throw Error("a ']' is missing");
  }
  Strings extras = list.empty() ? Strings() : split(list, ',');
  for (auto& extra : extras) {
    extra = checked_name(trim(extra));
  }
  return extras;
}

std::string checked_specifier(std::string_view text) {
  std::string_view rest = text;
  std::string specifier(take_while(rest, [](char c) { return contains("=<>!~", {&c, 1}); }));
  const bool lacks_operator = specifier.empty() || specifier == "=";
  specifier += trim(rest);
  if (!versions::pep440::is_valid_specifier(specifier)) {
    const bool is_slip = lacks_operator && versions::pep440::is_valid(trim(rest));
    throw Error(fmt::format("'{}' is not a version specifier", text),
                is_slip ? fmt::format("did you mean '=={}'?", trim(rest)) : "");
  }
  return specifier;
}

Strings parse_specifiers(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = trim(text.substr(1, text.size() - 2));
  }
  Strings specifiers = split(text, ',');
  if (specifiers.back().empty()) {
    specifiers.pop_back();
  }
  for (auto& specifier : specifiers) {
    specifier = checked_specifier(trim(specifier));
  }
  return specifiers;
}

}  // namespace

PipRequirement PipRequirement::parse(std::string_view text) {
  try {
    versions::require_plain_argument(text);
    PipRequirement requirement;
    requirement.m_text = trim(text);
    std::string_view marker = trim(text);
    std::string_view rest = take_until(marker, ";");
    if (is_file_or_address(rest)) {
      throw Error(Problem{.message = "it is a file or an address",
                          .hint = "name a project that an index serves",
                          .kind = ProblemKind::not_by_name});
    }
    requirement.m_name = checked_name(take_until(rest, " [(=<>!~"));
    requirement.m_extras = take_extras(rest);
    requirement.m_specifiers = parse_specifiers(trim(rest));
    if (take(marker, ";")) {
      versions::evaluate_marker(marker, {});
      requirement.m_marker = trim(marker);
    }
    return requirement;
  } catch (const Error& error) {
    Problem problem = error.problems().front();
    problem.message =
        fmt::format("'{}' is not a pip requirement: {}", printable(text), problem.message);
    problem.hint = problem.hint.empty() ? k_requirement_hint : problem.hint;
    throw Error(problem);
  }
}

bool PipRequirement::matches(const Version& version) const {
  return std::ranges::all_of(m_specifiers, [&](const std::string& specifier) {
    return versions::pep440::satisfies(version.str(), specifier);
  });
}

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
