#include "packages/conda/lookup.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "packages/conda/channels.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/settings.hpp"
#include "packages/conda/tool.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

class RecordFinder {
 public:
  RecordFinder(const CondaTransaction& transaction, const Command& asked, const User& user,
               const Services& services)
      : m_transaction(transaction), m_asked(asked), m_user(user), m_services(services) {}

  nlohmann::json find(const nlohmann::json& linked) {
    if (!m_caches) {
      m_caches =
          folders_in_setting(run(setting_arguments(m_transaction.tool, "pkgs_dirs")), "pkgs_dirs")
              .value_or(std::vector<Path>{});
    }
    for (const auto& cache : *m_caches) {
      std::string text;
      best_effort([&] {
        const Path file =
            cache / linked.at("dist_name").get<std::string>() / "info/repodata_record.json";
        text = m_services.machine.files(m_user).read(file).value_or("");
      });
      if (auto record = parse_leniently<nlohmann::json>(text); describes(record, linked)) {
        return record;
      }
    }
    return search(linked);
  }

 private:
  // Another channel may have a package of the same name, version and build.
  static bool describes(const nlohmann::json& record, const nlohmann::json& linked) {
    const auto plain = [](const std::string& address) {
      return without_credentials(replace_all(address, "/t/<TOKEN>", ""));
    };
    return record.is_object() && record.contains("size") &&
           plain(channel_in_address(record.value("url", ""))) == plain(linked.at("base_url"));
  }

  [[nodiscard]] CommandResult run(Strings arguments) const {
    Command command = m_asked;
    command.arguments = std::move(arguments);
    // The solver has just fetched the index, so it need not be fetched again.
    command.environment.erase("CONDA_LOCAL_REPODATA_TTL");
    return m_services.tools.probe(command, m_user);
  }

  [[nodiscard]] nlohmann::json search(const nlohmann::json& linked) const {
    const std::string name = linked.at("name");
    Strings arguments{m_transaction.tool.program.str(), "search", "--json",
                      fmt::format("{}=={}={}", name, linked.at("version").get<std::string>(),
                                  linked.at("build_string").get<std::string>())};
    append(arguments, channel_arguments(m_transaction, m_services.tools));
    append(arguments, m_services.tools.network().offline ? Strings{"--offline"} : Strings{});
    const auto answer = parse_leniently<nlohmann::json>(run(arguments).out);
    for (const auto& record :
         answer.is_object() ? answer.value(name, nlohmann::json::array()) : nlohmann::json()) {
      if (describes(record, linked)) {
        return record;
      }
    }
    throw Error(fmt::format("conda does not say where {} comes from, so it cannot be locked", name),
                "remove it from conda's package cache, and run this again");
  }

  const CondaTransaction& m_transaction;
  const Command& m_asked;
  const User& m_user;
  const Services& m_services;
  std::optional<std::vector<Path>> m_caches;
};

}  // namespace

nlohmann::json whole_records(const nlohmann::json& actions, const CondaTransaction& transaction,
                             const Command& asked, const User& user, const Services& services) {
  nlohmann::json records = actions.value("FETCH", nlohmann::json::array());
  RecordFinder finder(transaction, asked, user, services);
  for (const auto& linked : actions.at("LINK")) {
    if (std::ranges::none_of(
            records, [&](const auto& record) { return record.at("name") == linked.at("name"); })) {
      records.push_back(finder.find(linked));
    }
  }
  return records;
}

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
