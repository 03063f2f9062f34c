#include "packages/apt/sources.hpp"

#include <fmt/core.h>

#include "util/error.hpp"

namespace provision {
namespace {

using Sources = std::vector<AptSource>;
using Fields = std::map<std::string, Strings>;

// A line reads "deb [name=value ...] url suite component...".
void read_line(const std::string& line, AptSource source, Sources& sources) {
  std::string text = line.substr(0, line.find('#'));
  Strings words = split_words(text);
  if (words.size() > 1 && words[1].starts_with('[') && contains(text, "]")) {
    const size_t open = text.find('[');
    const size_t size = text.find(']') - open;
    for (const auto& option : split_words(text.substr(open + 1, size - 1))) {
      const size_t equals = option.find('=');
      source.options[option.substr(0, equals)] = option.substr(equals + 1);
    }
    words = split_words(text.replace(open, size + 1, " "));
  }
  if (words.size() >= 3 && (words[0] == "deb" || words[0] == "deb-src")) {
    source.binary = words[0] == "deb";
    source.url = words[1];
    source.suite = words[2];
    source.components.assign(words.begin() + 3, words.end());
    sources.push_back(std::move(source));
  }
}

void read_stanza(Fields fields, AptSource source, Sources& sources) {
  if (includes(Strings{"no", "false", "0"}, to_lower(join(fields["enabled"], "")))) {
    return;
  }
  source.binary = includes(fields["types"], "deb");
  source.components = fields["components"];
  const Strings not_options{"types", "uris", "suites", "components", "enabled", "description"};
  for (const auto& [name, words] : fields) {
    if (!includes(not_options, name) && !name.starts_with("x-") && !words.empty()) {
      source.options[name == "architectures" ? "arch" : name] = join(words, ",");
    }
  }
  for (const auto& url : fields["uris"]) {
    for (const auto& suite : fields["suites"]) {
      source.url = url;
      source.suite = suite;
      sources.push_back(source);
    }
  }
}

void read_stanzas(Strings lines, const Path& file, Sources& sources) {
  lines.emplace_back();
  Fields fields;
  std::string name;
  size_t address_line = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    if (trim(line).empty()) {
      read_stanza(fields, {file, address_line}, sources);
      fields.clear();
    } else if (line.starts_with(' ') || line.starts_with('\t')) {
      append(fields[name], split_words(line));
    } else if (!line.starts_with('#')) {
      name = to_lower(line.substr(0, line.find(':')));
      fields[name] = split_words(line.substr(line.find(':') + 1));
      address_line = name == "uris" ? i + 1 : address_line;
    }
  }
}

// When apt compares sources, it ignores the scheme, credentials and a trailing slash.
std::string identity_of(const AptSource& source) {
  std::string address = source.url.substr(source.url.find(':') + 1);
  address.erase(0, address.find_first_not_of('/'));
  address.erase(0, address.substr(0, address.find('/')).rfind('@') + 1);
  return without_trailing_slashes(address) + " " + source.suite;
}

std::string key_of(const AptSource& source) {
  const auto found = source.options.find("signed-by");
  return found == source.options.end() ? "" : found->second;
}

Problem clash_of(const AptSource& first, const AptSource& second, bool first_is_ours,
                 bool is_the_stacks) {
  // A recipe cannot add `replaces` to a repository that its stack makes.
  const std::string removal =
      is_the_stacks
          ? fmt::format("add the resource `- file: {{path: {}, state: absent}}`", second.file.str())
          : fmt::format("give this repository `replaces: [{}]`", second.file.str());
  return {fmt::format("{} lists {} with another key than {} does, and apt refuses that",
                      location_of(second), identity_of(second), first.file.str()),
          first_is_ours
              ? fmt::format(
                    "delete that entry, or {} to remove the whole file{}", removal,
                    is_the_stacks ? "; to use that entry, add `repository: host` to the stack" : "")
              : "delete the older of the two entries",
          {},
          {describe(first), describe(second)}};
}

bool is_the_distributions(const AptSource& source, const Facts& facts) {
  const std::string base = source.suite.substr(0, source.suite.find_first_of("-/"));
  const std::string pocket = source.suite.substr(base.size());
  const std::string key = key_of(source);
  return source.binary && includes(source.components, "main") &&
         includes(Strings{facts.codename, "stable", "oldstable", "testing", "unstable", "sid"},
                  base) &&
         (base == facts.codename || contains(source.url, "debian")) &&
         includes(Strings{"", "-updates", "-security", "-backports", "/updates"}, pocket) &&
         (key.empty() || contains(key, "/" + facts.os + "-archive-")) &&
         !contains(source.url, "ppa.launchpad");
}

Sources sources_of(const Facts& facts, Sources sources) {
  std::erase_if(sources, [&](const AptSource& each) { return !is_the_distributions(each, facts); });
  return sources;
}

std::string line_of(const AptSource& source, const Strings& components) {
  Strings options;
  for (const auto& [name, value] : source.options) {
    options.push_back(fmt::format("{}={}", name, value));
  }
  return fmt::format("deb {}{} {} {}\n", options.empty() ? "" : "[" + join(options, " ") + "] ",
                     source.url, source.suite, join(components, " "));
}

}  // namespace

std::string location_of(const AptSource& source) {
  return fmt::format("{}:{}", source.file.str(), source.line);
}

std::string describe(const AptSource& source) {
  const std::string key = key_of(source);
  if (key.empty()) {
    return location_of(source) + " has no signed-by";
  }
  return location_of(source) +
         (key.starts_with("-----") ? " holds a key of its own" : " has signed-by=" + key);
}

std::vector<AptSource> read_sources(const host::FileView& files) {
  const Path folder("/etc/apt/sources.list.d");
  std::vector<Path> paths{Path("/etc/apt/sources.list")};
  for (const auto& name : files.list(folder)) {
    if (name.ends_with(".list") || name.ends_with(".sources")) {
      paths.push_back(folder / name);
    }
  }
  Sources sources;
  for (const auto& path : paths) {
    if (files.follow(path).type != FileType::regular) {
      continue;
    }
    const Strings lines = split_lines(files.read(path).value_or(""));
    if (path.str().ends_with(".sources")) {
      read_stanzas(lines, path, sources);
      continue;
    }
    for (size_t i = 0; i < lines.size(); ++i) {
      read_line(lines[i], {path, i + 1}, sources);
    }
  }
  return sources;
}

std::vector<AptClash> find_clashes(const std::vector<AptSource>& sources,
                                   const std::optional<Path>& ours) {
  std::vector<AptClash> clashes;
  for (size_t i = 0; i < sources.size(); ++i) {
    const AptSource& first = sources[i];
    // apt lets a later entry give a key to an earlier one that has none, but not the reverse.
    if (ours ? first.file != *ours : key_of(first).empty()) {
      continue;
    }
    for (size_t j = ours ? 0 : i + 1; j < sources.size(); ++j) {
      if (identity_of(first) == identity_of(sources[j]) && key_of(first) != key_of(sources[j])) {
        clashes.emplace_back(&first, &sources[j]);
      }
    }
  }
  return clashes;
}

void require_no_clash(const std::vector<AptSource>& sources, const std::optional<Path>& ours,
                      bool is_the_stacks) {
  std::vector<Problem> problems;
  for (const auto& [first, second] : find_clashes(sources, ours)) {
    problems.push_back(clash_of(*first, *second, ours.has_value(), is_the_stacks));
  }
  if (!problems.empty()) {
    throw Error(problems);
  }
}

std::string lines_adding(const Strings& components, const std::vector<AptSource>& sources,
                         const Facts& facts, const Facts& base) {
  std::map<std::string, Strings> present;
  for (const auto& source : sources) {
    append(present[identity_of(source)], source.binary ? source.components : Strings{});
  }
  // A derivative's own archive seldom has those components, unless it replaces its base's.
  Sources own = sources_of(base, sources);
  own = own.empty() ? sources_of(facts, sources) : own;
  if (own.empty()) {
    throw Error(
        fmt::format("apt has no source of {} {} to add {} to", base.os, base.codename,
                    join(components, ", ")),
        std::string(
            "list the distribution's archive, with its component main, in /etc/apt/sources.list") +
            (base.os == facts.os ? "" : ", or correct its row in the catalog's `derivatives`"));
  }
  std::string lines;
  for (const auto& source : own) {
    Strings& has = present[identity_of(source)];
    Strings missing = components;
    std::erase_if(missing, [&](const std::string& name) { return includes(has, name); });
    append(has, missing);
    lines += missing.empty() ? "" : line_of(source, missing);
  }
  return lines;
}

}  // namespace provision
