#include "packages/conda/records.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "packages/conda/spec.hpp"
#include "packages/conda/undo.hpp"
#include "util/error.hpp"
#include "util/limits.hpp"

namespace provision {
namespace {

constexpr size_t k_record_start = 8192;
constexpr size_t k_first_files = size_t{64} << 10U;

std::optional<Strings> find_list(const std::string& record, const std::string& name) {
  const std::string key = "\"" + name + "\":";
  const size_t at = record.find(key);
  if (at == std::string::npos) {
    return std::nullopt;
  }
  try {
    nlohmann::json list;
    std::istringstream(record.substr(at + key.size())) >> list;
    return list.get<Strings>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

// A record's list of files can be megabytes long, but this key comes before it.
Strings conda_dependency_specs(const host::FileView& files, const CondaRecord& record) {
  auto depends = find_list(files.read_start(record.file, k_record_start).value_or(""), "depends");
  return (depends ? depends : find_list(files.read(record.file).value_or(""), "depends"))
      .value_or(Strings{});
}

bool conda_spec_accepts(const std::string& spec, const CondaRecord& record) {
  try {
    return CondaSpec::parse(spec).matches(Version::parse(Scheme::conda, record.version),
                                          record.build);
  } catch (const Error&) {
    return true;
  }
}

CondaRecords read_conda_records(const host::FileView& files, const Path& prefix) {
  constexpr std::string_view k_ending = ".json";
  CondaRecords records;
  for (const auto& file : files.list(prefix / "conda-meta")) {
    Strings parts = split(file.substr(0, file.size() - k_ending.size()), '-');
    if (!file.ends_with(k_ending) || file.starts_with("._") || parts.size() < 3) {
      continue;
    }
    const CondaRecord record{parts[parts.size() - 2], parts.back(), prefix / "conda-meta" / file};
    parts.resize(parts.size() - 2);
    records[join(parts, "-")] = record;
  }
  return records;
}

bool is_readable(const host::FileView& files, const CondaRecord& record) {
  return nlohmann::json::accept(files.read(record.file).value_or(""));
}

Strings conda_dependencies(const host::FileView& files, const CondaRecord& record) {
  Strings names;
  for (const auto& spec : conda_dependency_specs(files, record)) {
    names.push_back(name_in_dependency(spec));
  }
  return names;
}

Strings conda_files(const host::FileView& files, const CondaRecord& record) {
  return find_list(files.read(record.file).value_or(""), "files").value_or(Strings{});
}

// Every run reads these, so they are scanned with no JSON parser. A name with an escape is skipped.
Strings first_conda_files(const host::FileView& files, const CondaRecord& record) {
  constexpr std::string_view k_key = "\"files\":";
  const std::string start = files.read_start(record.file, k_first_files).value_or("");
  const size_t key = start.find(k_key);
  Strings listed;
  for (size_t at = key == std::string::npos ? key : start.find('[', key); at < start.size();) {
    const size_t open = start.find_first_not_of(" \r\n\t,", at + 1);
    at = open < start.size() && start[open] == '"' ? start.find('"', open + 1) : std::string::npos;
    if (at == std::string::npos) {
      break;
    }
    if (std::string name = start.substr(open + 1, at - open - 1);
        name.find('\\') == std::string::npos) {
      listed.push_back(std::move(name));
    }
  }
  return listed;
}

std::string conda_channel_of(const host::FileView& files, const CondaRecord& record) {
  const auto json = parse_leniently<nlohmann::json>(files.read(record.file).value_or(""));
  return json.is_object() && json.contains("url") && json["url"].is_string()
             ? channel_in_address(json["url"])
             : "";
}

std::string channel_in_address(const std::string& url) {
  const std::string folder = url.substr(0, url.rfind('/'));
  return folder.substr(0, folder.rfind('/'));
}

Needed needed_conda_packages(const host::FileView& files, const CondaRecords& records,
                             Strings names) {
  std::set<std::string> seen(names.begin(), names.end());
  Strings missing;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto record = records.find(names[i]);
    for (const auto& spec :
         record == records.end() ? Strings{} : conda_dependency_specs(files, record->second)) {
      const std::string name = name_in_dependency(spec);
      // "__cuda" and its like describe the machine. Some tools make python need pip, and some not.
      const bool optional = name.starts_with("__") || contains(spec, "when=") ||
                            (name == "pip" && names[i] == "python");
      if (!optional && seen.insert(name).second) {
        (records.contains(name) ? names : missing).push_back(name);
      }
    }
  }
  std::erase_if(names, [&](const std::string& name) { return !records.contains(name); });
  return {names, missing};
}

std::string name_in_dependency(const std::string& spec) {
  return spec.substr(0, spec.find_first_of(" =<>!~["));
}

namespace {

std::set<Path> link_targets_in(const Path& prefix, const host::FileView& files) {
  std::set<Path> targets;
  for (const auto& entry : read_conda_records(files, prefix)) {
    for (const auto& file : first_conda_files(files, entry.second)) {
      if (const FileState state = files.inspect(prefix / file);
          Path::is_absolute(state.link_target)) {
        targets.emplace(state.link_target);
        break;
      }
    }
  }
  return targets;
}

}  // namespace

std::vector<Path> spare_linked_caches(std::vector<Stored>& cached, const Ledger& ledger,
                                      const Machine& machine) {
  std::set<Path> prefixes;
  for (const auto& holding : ledger.holdings) {
    if (holding.effect.subject == subjects::k_conda_package) {
      prefixes.insert(holding.effect.place);
    }
  }
  std::vector<Path> linked;
  for (const auto& prefix : prefixes) {
    const auto targets = link_targets_in(prefix, machine.files(machine.actor_for(prefix)));
    if (std::erase_if(cached, [&](const Stored& item) {
          return std::ranges::any_of(targets,
                                     [&](const Path& path) { return path.is_within(item.path); });
        }) > 0) {
      linked.push_back(prefix);
    }
  }
  return linked;
}

}  // namespace provision
