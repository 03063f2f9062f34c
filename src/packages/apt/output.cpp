#include "packages/apt/output.hpp"

#include "fetch/url.hpp"
#include "util/version.hpp"

namespace provision {
namespace {

// A size reads "1,234 kB" or "12.5 MB".
uint64_t parse_size(const std::string& number, const std::string& unit) {
  const Strings parts = split(replace_all(number, ",", ""), '.');
  uint64_t scale = 1;
  for (size_t i = std::string_view("BkMGT").find(unit.front()); i > 0 && i < 5; --i) {
    scale *= 1000;
  }
  const std::string tenths = parts.size() > 1 ? parts[1].substr(0, 1) : "0";
  return parse_number(parts[0]).value_or(0) * scale + parse_number(tenths).value_or(0) * scale / 10;
}

}  // namespace

bool is_remote_for_apt(std::string_view address) {
  return !address.starts_with("file:") && !address.starts_with("copy:") &&
         !address.starts_with("cdrom:");
}

std::map<std::string, AptPolicy> parse_policies(std::string_view output) {
  std::map<std::string, AptPolicy> policies;
  AptPolicy* policy = nullptr;
  const Strings lines = split_lines(output);
  // dpkg's status comes last among a version's sources, so if it is the first, there is no other.
  const auto is_only_on_record = [&](size_t version) {
    const Strings source = version + 1 < lines.size() ? split_words(lines[version + 1]) : Strings{};
    return !lines[version].starts_with(" ***") && source.size() == 2 &&
           source[1].ends_with("/status");
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    const Strings words = split_words(line.starts_with(" ***") ? line.substr(4) : line);
    if (!line.starts_with(' ') && line.ends_with(':')) {
      policy = &policies[line.substr(0, line.size() - 1)];
    } else if (policy == nullptr || words.size() < 2) {
      continue;
    } else if (words[0] == "Candidate:") {
      policy->candidate = words[1];
    } else if (line.find_first_not_of(" *") == 5 && !is_only_on_record(i)) {
      // Deeper lines give a version's sources.
      const auto priority = parse_number(words[1]);
      policy->versions.push_back({words[0], priority ? static_cast<int64_t>(*priority) : -1});
    }
  }
  return policies;
}

// The lines read "Inst name [old] (new origin [arch])", "Remv name [old]" or "Purg name [old]".
std::vector<PackageChange> parse_simulation(std::string_view output) {
  std::map<std::string, PackageChange> changes;
  for (const auto& line : split_lines(output)) {
    const Strings words = split_words(line);
    if (words.size() < 2 || (words[0] != "Inst" && words[0] != "Remv" && words[0] != "Purg")) {
      continue;
    }
    PackageChange& change = changes[words[1]];
    change.name = words[1];
    size_t next = 2;
    if (next < words.size() && words[next].starts_with('[')) {
      change.from = words[next].substr(1, words[next].size() - 2);
      ++next;
    }
    if (words[0] == "Inst" && next < words.size()) {
      change.to = words[next].substr(1);
    }
    change.lowers = is_downgrade(Scheme::deb, change.from, change.to);
  }
  std::vector<PackageChange> sorted;
  sorted.reserve(changes.size());
  for (auto& entry : changes) {
    sorted.push_back(std::move(entry.second));
  }
  return sorted;
}

// A line reads " app : Depends: lib (= 1.0) but 2.0 is to be installed".
std::map<std::string, std::string> parse_unmet_versions(std::string_view output) {
  std::map<std::string, std::string> versions;
  const Strings words = split_words(replace_all(output, "\n", " "));
  for (size_t i = 0; i + 3 < words.size(); ++i) {
    if (words[i].ends_with("Depends:") && words[i + 2] == "(=") {
      versions[words[i + 1]] = words[i + 3].substr(0, words[i + 3].size() - 1);
    }
  }
  return versions;
}

Strings parse_broken(std::string_view output) {
  Strings names;
  const Strings words = split_words(replace_all(output, "\n", " "));
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    if (words[i] == ":") {
      names.push_back(words[i - 1]);
    } else if (words[i] == "Conflicts:" || words[i] == "Breaks:") {
      names.push_back(words[i + 1]);
    }
  }
  return names;
}

Solution parse_sizes(std::string_view output) {
  Solution sizes{.disk_bytes = 0};
  for (const auto& line : split_lines(output)) {
    const Strings words = split_words(line);
    if (line.starts_with('\'') && words.size() >= 3 && is_remote_for_apt(line.substr(1))) {
      sizes.download_bytes += parse_number(words[2]).value_or(0);
    } else if (line.starts_with("After this operation") && contains(line, "additional") &&
               words.size() >= 5) {
      sizes.disk_bytes = parse_size(words[3], words[4]);
    }
  }
  return sizes;
}

// A line reads "'address' name_version_arch.deb size SHA256:hash".
std::vector<LockedPackage> parse_addresses(std::string_view output) {
  constexpr std::string_view k_hash = "SHA256:";
  std::vector<LockedPackage> packages;
  for (const auto& line : split_lines(output)) {
    const Strings words = split_words(line);
    if (words.size() != 4 || words[0].size() < 3 || !line.starts_with('\'') ||
        !words[3].starts_with(k_hash)) {
      continue;
    }
    if (const Strings parts = split(words[1], '_'); parts.size() == 3) {
      packages.push_back({parts[0] + ":" + parts[2].substr(0, parts[2].rfind('.')),
                          fetch::percent_decode(parts[1]),
                          "",
                          {words[0].substr(1, words[0].size() - 2),
                           Sha256::parse(words[3].substr(k_hash.size())), parse_number(words[2])}});
    }
  }
  return packages;
}

CommandResult without_progress(CommandResult result) {
  Strings lines = split_lines(result.out);
  std::erase_if(lines, [](const std::string& line) { return line.ends_with("..."); });
  result.out = join(lines, "\n");
  return result;
}

}  // namespace provision
