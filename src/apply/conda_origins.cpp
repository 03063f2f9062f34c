#include "apply/conda_origins.hpp"

#include <nlohmann/json.hpp>

#include "base/json_depth.hpp"
#include "base/redact.hpp"
#include "resources/conda/conda_records.hpp"

namespace provision::apply {
namespace {

using SortedJson = nlohmann::json;

// Of "CHANNEL/PLATFORM/FILE".
std::string channel_of(const std::string& url) {
  const std::string folder = url.substr(0, url.rfind('/'));
  return folder.substr(0, folder.rfind('/'));
}

}  // namespace

void restore_conda_origins(const Path& prefix, const Solution& solution,
                           const std::vector<LockedPackage>& locked, const Job& job) {
  const resources::CondaRecords records = resources::read_conda_records(job.files, prefix);
  const Path history_file = prefix / "conda-meta/history";
  std::string history = job.files.read(history_file).value_or("");
  for (const auto& change : solution.changes) {
    const auto found = records.find(change.name);
    const std::string text =
        found == records.end() ? "" : job.files.read(found->second.file).value_or("");
    auto record = parse_leniently<SortedJson>(text);
    if (!record.is_object() || !record["url"].is_string()) {
      continue;
    }
    const std::string used = record["url"];
    const auto package = std::ranges::find(locked, change.name, &LockedPackage::name);
    const std::string url =
        without_login(job.bench.unreach(package == locked.end() ? used : package->file.url));
    record["url"] = url;
    record["channel"] = channel_of(url);
    if (package != locked.end()) {
      record["sha256"] = package->file.sha256.hex();
    }
    for (const char* key : {"extracted_package_dir", "package_tarball_full_path", "link"}) {
      record.erase(key);
    }
    job.files.write(found->second.file, record.dump(2) + "\n");
    const std::string rest = "::" + change.name + "-" + change.to + "-";
    for (const auto& platform : {std::string(), "/" + record.value("subdir", "")}) {
      history = replace_all(history, channel_of(used).append(platform).append(rest),
                            channel_of(url).append(platform).append(rest));
    }
  }
  job.files.write(history_file, job.bench.unreach(history));
}

}  // namespace provision::apply
