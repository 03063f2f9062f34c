#include "resources/conda/conda_records.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/error.hpp"

namespace provision::resources {
namespace {

constexpr size_t k_record_start = 8192;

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

// A record lists each of its files, in megabytes, but its keys are sorted and this one comes early.
Strings read_depends(const host::FileView& files, const Path& file) {
  auto depends = find_list(files.read_start(file, k_record_start).value_or(""), "depends");
  return (depends ? depends : find_list(files.read(file).value_or(""), "depends"))
      .value_or(Strings{});
}

}  // namespace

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
  for (const auto& spec : read_depends(files, record.file)) {
    names.push_back(name_in_dependency(spec));
  }
  return names;
}

Strings conda_files(const host::FileView& files, const CondaRecord& record) {
  return find_list(files.read(record.file).value_or(""), "files").value_or(Strings{});
}

Strings first_conda_files(const host::FileView& files, const CondaRecord& record) {
  const std::string start = files.read_start(record.file, k_record_start).value_or("");
  // Records have a line for each file. If the list ends sooner, the bracket is never read.
  return find_list(start.substr(0, start.rfind(",\n")) + "]", "files").value_or(Strings{});
}

Needed needed_conda_packages(const host::FileView& files, const CondaRecords& records,
                             Strings names) {
  std::set<std::string> seen(names.begin(), names.end());
  Strings missing;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto record = records.find(names[i]);
    for (const auto& spec :
         record == records.end() ? Strings{} : read_depends(files, record->second.file)) {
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

}  // namespace provision::resources
