#include "packages/conda/spec.hpp"

#include <fmt/core.h>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/versions/conda_constraint.hpp"
#include "util/versions/scan.hpp"

namespace provision {
namespace {

using versions::take;
using versions::take_until;
using versions::take_while;

constexpr const char* k_hint = R"(write it like numpy, python=3.11 or "cudnn >=8.9,<9")";

// Fields are the parts of a specification, before they are checked.
struct Fields {
  std::string channel;
  std::string name;
  std::string version;
  std::string build;
};

// "=1.2" is a series and "==1.2" is exact, but beside a build "=1.2" is exact too.
std::string without_leading_equals(std::string_view version, bool has_build) {
  std::string_view rest = version;
  const size_t signs = take_while(rest, [](char c) { return c == '='; }).size();
  const bool is_list = rest.find_first_of("=,|") != std::string_view::npos;
  if (signs == 0 || signs > 2 || rest.empty() || rest.find_first_of("<>!~") == 0 ||
      (is_list && (signs == 1 || has_build))) {
    return std::string(version);
  }
  return std::string(rest) + (signs == 1 && !has_build && !rest.ends_with('*') ? "*" : "");
}

// Finds the blank or '=' before the build. It follows no operator, and no operator follows it.
size_t find_build_separator(std::string_view text) {
  const size_t last_mark = text.find_last_of("-=,|<>~");
  const size_t start = last_mark == std::string_view::npos ? 1 : std::max<size_t>(last_mark, 1);
  for (size_t i = start; i + 1 < text.size(); ++i) {
    if ((text[i] == ' ' || text[i] == '=') && !contains("=!|,<>~", text.substr(i - 1, 1))) {
      return i;
    }
  }
  return std::string_view::npos;
}

// The form is [channel::]name[version[build]].
Fields read_positional(std::string_view text) {
  if (text.find_first_of("()") != std::string_view::npos) {
    throw Error("conda would ignore what is in its parentheses",
                "leave them out, or write name[version='(1|2),<3']");
  }
  Fields fields;
  if (const size_t colons = text.rfind("::"); colons != std::string_view::npos) {
    fields.channel = text.substr(0, colons);
    text.remove_prefix(colons + 2);
  }
  fields.name = to_lower(take_until(text, " =<>!~"));
  text = trim(text);
  const size_t separator = find_build_separator(text);
  if (separator != std::string_view::npos) {
    fields.build = trim(text.substr(separator + 1));
  }
  fields.version = without_leading_equals(replace_all(text.substr(0, separator), " ", ""),
                                          !fields.build.empty());
  return fields;
}

std::string_view take_value(std::string_view& text) {
  for (const std::string_view quote : {"'", "\""}) {
    if (take(text, quote)) {
      const std::string_view value = take_until(text, quote);
      if (!take(text, quote)) {
        throw Error("a quote is not closed");
      }
      return value;
    }
  }
  return take_until(text, ", ");
}

// The form is [key=value, key='value'], and it overrides what comes before it.
void read_brackets(std::string_view text, Fields& fields) {
  if (!text.ends_with(']')) {
    throw Error("it does not end with the ']' of its '['");
  }
  text = trim(text.substr(1, text.size() - 2));
  while (!text.empty()) {
    const std::string_view key = take_until(text, "=");
    take(text, "=");
    const std::string_view value = take_value(text);
    if (trim(value).empty()) {
      throw Error("brackets hold key=value pairs", "quote a value that holds a comma or a blank");
    }
    if (key == "version") {
      fields.version = without_leading_equals(value, false);
    } else if (key == "build") {
      fields.build = value;
    } else if (key == "channel") {
      fields.channel = value;
    } else if (key != "subdir") {
      throw Error(fmt::format("'{}' is not a supported key", key),
                  suggest(key, {"version", "build", "channel", "subdir"}));
    }
    take_while(text, [](char c) { return c == ',' || c == ' '; });
  }
}

// Virtual packages start with two underscores, and some real ones with one.
bool is_package_name(std::string_view name) {
  take(name, "_");
  take(name, "_");
  const auto is_mark = [](char c) { return c == '.' || c == '_' || c == '-'; };
  const auto are_marks = [&](char a, char b) { return is_mark(a) && is_mark(b); };
  return is_word(name, "._-") && !is_mark(name[0]) &&
         std::ranges::adjacent_find(name, are_marks) == name.end();
}

Fields read_fields(std::string_view text) {
  if (text.ends_with(".conda") || text.ends_with(".tar.bz2") ||
      (contains(text, "/") && !contains(text, "::") && !contains(text, "["))) {
    throw Error("it is a file or an address", "name the package, and list its channel");
  }
  Fields fields = read_positional(take_until(text, "["));
  if (!text.empty()) {
    read_brackets(text, fields);
  }
  if (!is_package_name(fields.name)) {
    throw Error(fields.name.empty() ? "it names no package"
                                    : fmt::format("'{}' is not a package name", fields.name));
  }
  if (fields.version.starts_with('^') || fields.build.starts_with('^')) {
    throw Error("regular expressions are not supported", "use * as a wildcard");
  }
  if (!fields.build.empty() && !is_word(fields.build, "._+-*")) {
    throw Error(fmt::format("'{}' is not a build", fields.build));
  }
  if (!fields.channel.empty() && !is_word(fields.channel, "._-/:@%~+")) {
    throw Error(fmt::format("'{}' is not a channel", fields.channel));
  }
  return fields;
}

std::string without_platform(const std::string& channel) {
  static const Strings k_platforms = split_words(
      "noarch linux-32 linux-64 linux-aarch64 linux-armv6l linux-armv7l linux-ppc64 linux-ppc64le "
      "linux-riscv64 linux-s390x osx-64 osx-arm64 win-32 win-64 win-arm64");
  const size_t slash = channel.rfind('/');
  const bool has_platform =
      slash != std::string::npos && includes(k_platforms, channel.substr(slash + 1));
  return has_platform ? channel.substr(0, slash) : channel;
}

}  // namespace

CondaSpec CondaSpec::parse(std::string_view text) {
  try {
    versions::require_plain_argument(text);
    const Fields fields = read_fields(trim(text));
    CondaSpec spec;
    spec.m_text = trim(text);
    spec.m_name = fields.name;
    spec.m_channel = without_platform(fields.channel);
    spec.m_build = fields.build == "*" ? "" : fields.build;
    if (!fields.version.empty() && fields.version != "*") {
      spec.m_constraint = std::make_shared<const versions::CondaConstraint>(
          versions::CondaConstraint::parse(fields.version));
      spec.m_version = spec.m_constraint->str();
    }
    return spec;
  } catch (const Error& error) {
    const Problem& reason = error.problems().front();
    throw Error(fmt::format("'{}' is not a conda package: {}", printable(text), reason.message),
                reason.hint.empty() ? k_hint : reason.hint);
  }
}

bool CondaSpec::matches(const Version& version, std::string_view build) const {
  return (m_build.empty() || matches_glob(m_build, build)) &&
         (!m_constraint || m_constraint->matches(Version::parse(Scheme::conda, version.str())));
}

}  // namespace provision
