#include "packages/conda/origins.hpp"

#include <nlohmann/json.hpp>

#include "engine/run/intents.hpp"
#include "packages/conda/channels.hpp"
#include "packages/conda/history.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

using SortedJson = nlohmann::json;

void rewrite_history(const Path& prefix, const Strings& specs, const CondaRecords& records,
                     const Job& job) {
  const Path file = prefix / "conda-meta/history";
  const std::string history = job.files.read(file).value_or("");
  if (const std::string settled = settled_history(history, specs, records, job.files);
      settled != history) {
    record_workplace(file.parent(), job);
    job.files.write(file, settled);
  }
}

}  // namespace

void restore_conda_origins(const CondaTransaction& transaction, const Solution& solution,
                           const std::vector<LockedPackage>& locked, const Job& job) {
  const Path& prefix = transaction.prefix;
  record_workplace(prefix / "conda-meta", job);
  const CondaRecords records = read_conda_records(job.files, prefix);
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
        without_login(job.tools.unreach(package == locked.end() ? used : package->file.url));
    record["url"] = url;
    record["channel"] = channel_in_address(url);
    if (package != locked.end()) {
      record["sha256"] = package->file.sha256.hex();
    }
    for (const char* key : {"extracted_package_dir", "package_tarball_full_path", "link"}) {
      record.erase(key);
    }
    job.files.write(found->second.file, record.dump(2) + "\n");
    const std::string rest = "::" + change.name + "-" + change.to + "-";
    for (const auto& platform : {std::string(), "/" + record.value("subdir", "")}) {
      history = replace_all(history, channel_in_address(used).append(platform).append(rest),
                            channel_in_address(url).append(platform).append(rest));
    }
  }
  job.files.write(history_file, without_made_up_channels(job.tools.unreach(history), transaction));
}

void settle_history(const Path& prefix, const Strings& specs, const Job& job) {
  Strings plain;
  for (const auto& spec : specs) {
    plain.push_back(has_credentials(spec) ? spec.substr(spec.rfind("::") + 2) : spec);
  }
  rewrite_history(prefix, plain, read_conda_records(job.files, prefix), job);
}

void forget_requests(const Path& prefix, const Solution& solution, const Job& job) {
  CondaRecords records = read_conda_records(job.files, prefix);
  const auto is_removed = [&](const auto& entry) {
    return std::ranges::any_of(solution.changes, [&](const PackageChange& change) {
      return change.removes() && change.name == entry.first;
    });
  };
  std::erase_if(records, is_removed);
  rewrite_history(prefix, {}, records, job);
}

}  // namespace provision
