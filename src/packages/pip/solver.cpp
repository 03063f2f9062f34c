#include "packages/pip/solver.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "packages/pip/conflict.hpp"

namespace provision {
namespace {

using Json = nlohmann::json;

Solution removals_of(const PipTransaction& transaction, const SitePackages& site) {
  Solution solution;
  for (const auto& text : transaction.requirements) {
    const PipRequirement requirement = PipRequirement::parse(text);
    if (!site.meets(requirement)) {
      continue;
    }
    if (site.is_from_conda(requirement.name())) {
      throw Error(
          fmt::format("conda installed {}, and pip is asked to remove it", requirement.name()),
          "remove it with conda");
    }
    solution.changes.push_back({requirement.name(), site.version_of(requirement.name())});
  }
  return solution;
}

class PipQuestion {
 public:
  PipQuestion(PipTransaction transaction, const SitePackages& site, const User& user,
              const Services& services, Foresight foresight)
      : m_transaction(std::move(transaction)),
        m_site(site),
        m_user(user),
        m_services(services),
        m_foresight(std::move(foresight)) {}

  // Unset for an old pip.
  std::optional<PipOutcome> ask(const Strings& bounds) {
    const CommandResult result = m_services.tools.probe(command_for(bounds), m_user);
    m_services.events(Trace{result.out + result.err});
    if (contains(result.err, "no such option: --dry-run")) {
      return std::nullopt;
    }
    if (!result.ok()) {
      throw_failure(result);
    }
    ToolEnvironment& tools = m_services.tools;
    const host::Files scratch =
        host::Files(tools.on_this_machine(tools.scratch(m_user))).as(m_user);
    try {
      PipOutcome outcome =
          read_report(Json::parse(scratch.read(Path("/pip-report.json")).value_or("")));
      add_consequences(outcome, m_transaction, m_site, m_user, m_services.machine.facts);
      return outcome;
    } catch (const Json::exception& error) {
      throw Error(std::string("cannot read pip's report: ") + error.what(),
                  "update pip to a current release");
    }
  }

  // For bounds that are kept if they can be.
  std::optional<PipOutcome> try_to_ask(const Strings& bounds) {
    try {
      return ask(bounds);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  // The report gives no sizes. A server that only pip's own settings reach leaves them unknown.
  void add_sizes(PipOutcome& outcome) const {
    Problems unknown;
    for (const auto& change : outcome.solution.changes) {
      const std::string url = change.removes() ? "" : m_urls.at(change.name + "==" + change.to);
      unknown.attempt({}, [&] {
        outcome.solution.download_bytes +=
            url.starts_with("http") ? m_services.downloader.size_of(url).value_or(0) : 0;
      });
    }
  }

 private:
  [[nodiscard]] Command command_for(const Strings& bounds) const {
    ToolEnvironment& tools = m_services.tools;
    PipTransaction asked = m_transaction;
    asked.python = m_foresight.python.value_or(asked.python);
    append(asked.constraints, bounds);
    // As requirements, the earlier steps' packages bring their own bounds into the solve. One that
    // is not there yet must not be looked for on this step's index.
    for (const auto& text : asked.hashes.empty() ? m_transaction.earlier_pins : Strings{}) {
      if (m_site.meets(PipRequirement::parse(text))) {
        asked.requirements.push_back(text);
      }
    }
    Strings arguments = pip_arguments(asked, nullptr, tools);
    tools.put(m_user, "pip-report.json", "");  // So that it is private.
    append(arguments, {"--dry-run", "--report", fmt::format("{}/pip-report.json", k_scratch)});
    Command command = pip_command(arguments, asked, m_site, m_user, tools);
    if (const auto folder = write_planned_packages()) {
      std::erase(command.unset, "PYTHONPATH");
      command.environment["PYTHONPATH"] = folder->str();
    }
    return command;
  }

  // pip takes metadata at the front of Python's path for what is installed.
  [[nodiscard]] std::optional<Path> write_planned_packages() const {
    const host::FileView& disk = m_services.machine.files(m_user);
    std::map<std::string, std::string> files;
    const auto path_of = [](const std::string& name, const std::string& version) {
      return fmt::format("{}-{}.dist-info/METADATA", replace_all(name, "-", "_"), version);
    };
    for (const auto& [name, version] : m_site.versions()) {
      if (m_foresight.python || !disk.inspect(m_site.folder_of(name).value_or(Path())).exists()) {
        files[path_of(name, version)] = m_site.metadata_of(name);
      }
    }
    for (const auto& [name, version] : m_foresight.conda_packages) {
      if (!m_site.folder_of(name)) {
        files[path_of(name, version)] = wheel_metadata(name, version, {}, {});
      }
    }
    std::erase_if(files, [](const auto& each) { return each.second.empty(); });
    if (files.empty()) {
      return std::nullopt;
    }
    const std::string folder =
        "pip-planned-" +
        Sha256::of(Json(files).dump(-1, ' ', false, Json::error_handler_t::replace))
            .hex()
            .substr(0, 16);
    for (const auto& [path, text] : files) {
      m_services.tools.put(m_user, fmt::format("{}/{}", folder, path), text);
    }
    return m_services.tools.scratch(m_user) / folder;
  }

  [[noreturn]] void throw_failure(const CommandResult& result) const {
    const Strings causes = causes_of_conflict(result.out + "\n" + result.err);
    if (!is_contradiction(causes)) {
      throw failure_of("pip found no way to do this: it", result,
                       "check the names and versions; pip is held to what conda installed");
    }
    const Problem problem{"pip found no way to do this: the packages' pins clash",
                          "change one of those pins. A constraint comes from another pip resource "
                          "of this environment, or from what conda installed",
                          {},
                          causes};
    // The version that pip is held to may be one that conda is about to change.
    if (std::ranges::any_of(m_foresight.conda_packages, [&](const auto& package) {
          return m_site.is_from_conda(package.first) &&
                 contains(join(causes, "\n"), "(constraint) " + package.first + "=");
        })) {
      throw Error(problem);
    }
    throw PinClash(problem);
  }

  PipOutcome read_report(const Json& report) {
    PipOutcome outcome{{.is_prebuilt = true}};
    for (const auto& item : report.at("install")) {
      const Json& metadata = item.at("metadata");
      const std::string name = normalize_python_name(metadata.at("name").get<std::string>());
      PackageChange change{name, m_site.version_of(name), metadata.at("version")};
      change.lowers = is_downgrade(Scheme::pep440, change.from, change.to);
      const std::string url = item.at("download_info").at("url");
      m_urls[name + "==" + change.to] = url;
      outcome.solution.is_prebuilt = outcome.solution.is_prebuilt && url.ends_with(".whl");
      outcome.metadata[name] =
          wheel_metadata(name, change.to, metadata.value("requires_dist", Strings{}),
                         metadata.value("provides_extra", Strings{}));
      outcome.solution.changes.push_back(change);
    }
    return outcome;
  }

  PipTransaction m_transaction;
  const SitePackages& m_site;
  const User& m_user;
  const Services& m_services;
  Foresight m_foresight;
  std::map<std::string, std::string> m_urls;
};

}  // namespace

std::optional<PipOutcome> ask_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes,
                                  const Foresight& foresight) {
  if (transaction.absent) {
    PipOutcome outcome{removals_of(transaction, site)};
    add_consequences(outcome, transaction, site, user, services.machine.facts);
    return outcome;
  }
  services.events(Notice{"solving with pip"});
  PipQuestion question(transaction, site, user, services, foresight);
  Strings bounds;
  for (const auto& text : transaction.later_pins) {
    if (const auto pin = PipRequirement::parse(text); !pin.specifiers().empty()) {
      bounds.push_back(as_constraint(pin));
    }
  }
  // This step's index may lack a version that a later step pins. That step then judges both.
  std::optional<PipOutcome> outcome = bounds.empty() ? std::nullopt : question.try_to_ask(bounds);
  if (!outcome) {
    bounds.clear();
    outcome = question.ask(bounds);
  }
  if (outcome && !outcome->broken.empty()) {
    for (const auto& unmet : outcome->broken) {
      bounds.push_back(unmet.requirement.name() + join(unmet.requirement.specifiers(), ","));
    }
    if (auto gentle = question.try_to_ask(bounds); gentle && gentle->broken.empty()) {
      outcome = std::move(gentle);
    }
  }
  if (outcome && sizes == Sizes::asked) {
    question.add_sizes(*outcome);
  }
  return outcome;
}

std::optional<Solution> solve_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes) {
  const auto outcome = ask_pip(transaction, site, user, services, sizes);
  if (!outcome) {
    return std::nullopt;
  }
  Strings surprises;
  for (const auto& unmet : outcome->broken) {
    if (!includes(transaction.breaks, unmet.dependant)) {
      surprises.push_back(unmet.str());
    }
  }
  if (!surprises.empty()) {
    throw Error(Problem{"the step would break a package, which the plan did not show",
                        "run this again, and read the new plan",
                        {},
                        surprises});
  }
  return outcome->solution;
}

}  // namespace provision
