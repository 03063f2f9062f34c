#include "packages/pip/lock.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/locked.hpp"
#include "fetch/url.hpp"
#include "packages/pip/command.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

using Json = nlohmann::json;

std::string pin_of(const LockedPackage& package) {
  return package.name + "==" + package.version;
}

class Locker {
 public:
  Locker(const PipTransaction& transaction, const SitePackages& site,
         const std::vector<LockedPackage>& earlier, const User& user, const Services& services)
      : m_transaction(transaction), m_site(site), m_user(user), m_services(services) {
    m_transaction.index = transaction.index.empty() ? k_pypi : transaction.index;
    m_transaction.user_site = false;
    // They may have come from another index.
    if (!earlier.empty()) {
      services.downloader.fetch(files_of(earlier));
      m_flags = {"--find-links",
                 stage(earlier, file_name_of, user, services).front().parent().str()};
      std::ranges::transform(earlier, std::back_inserter(m_transaction.requirements), pin_of);
    }
  }

  std::vector<LockedPackage> run(bool is_new) {
    const Path folder = m_services.tools.staging(m_user);
    Strings flags{"--dry-run", "--report", (folder / "report").str()};
    append(flags, is_new ? Strings{} : Strings{"--ignore-installed"});
    CommandResult result = ask("install", flags);
    const bool is_old = contains(result.err, "no such option: --dry-run");
    if (is_old) {
      result = ask("download", {"--dest", folder.str()});
    }
    if (!result.ok()) {
      throw failure_of("pip found no way to do this: it", result,
                       "check the names and versions; a lock heeds --mirror, and not pip.conf");
    }
    const host::Files files = host::Files(m_services.tools.on_this_machine(folder)).as(m_user);
    try {
      return is_old ? read_downloads(files)
                    : read_report(Json::parse(files.read(Path("/report")).value_or("")));
    } catch (const Json::exception& error) {
      throw Error(std::string("cannot read pip's report: ") + error.what(),
                  "update pip to a current release");
    }
  }

 private:
  [[nodiscard]] CommandResult ask(const char* verb, const Strings& flags) const {
    ToolEnvironment& tools = m_services.tools;
    Strings arguments = pip_arguments(m_transaction, nullptr, tools);
    *std::ranges::find(arguments, "install") = verb;
    append(arguments, m_flags);
    append(arguments, flags);
    Command command = pip_command(arguments, m_transaction, m_site, m_user, tools);
    // The lock can name only the index that the recipe does.
    command.environment["PIP_CONFIG_FILE"] =
        m_transaction.python.is_windows() ? "nul" : "/dev/null";
    append(command.unset, {"PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"});
    CommandResult result = tools.probe(command, m_user);
    m_services.events(Trace{result.out + result.err});
    return result;
  }

  [[nodiscard]] LockedPackage package(const std::string& project, const std::string& version,
                                      Download file) const {
    const std::string name = normalize_python_name(project);
    file.url = hide_credentials(page_for(name, file.link));
    return {name, version, "", std::move(file)};
  }

  // pip does not say where it found a file.
  [[nodiscard]] std::string page_for(const std::string& name, const std::string& file) const {
    constexpr size_t k_largest_page = size_t{64} << 20U;
    const auto page_in = [&](const std::string& index) {
      return fmt::format("{}/{}/", without_trailing_slashes(index), name);
    };
    Strings pages = m_transaction.find_links;
    std::ranges::transform(m_transaction.extra_indexes, std::back_inserter(pages), page_in);
    for (const auto& page : pages) {
      const auto folder = fetch::local_path_of(page);
      if (folder && includes(m_transaction.find_links, page)) {
        throw Error("packages from the folder " + folder->str() + " cannot be locked",
                    "put them on an index");
      }
      std::string text;
      best_effort([&] {
        text = m_services.downloader.read(page + (folder ? "index.html" : ""), k_largest_page);
      });
      if (fetch::link_in(text, page, file)) {
        return page;
      }
    }
    return page_in(m_transaction.index);
  }

  [[nodiscard]] std::vector<LockedPackage> read_report(const Json& report) const {
    constexpr std::string_view k_hash = "sha256=";
    std::vector<LockedPackage> packages;
    for (const auto& item : report.at("install")) {
      const std::string url = item.at("download_info").at("url");
      const std::string name = item.at("metadata").at("name");
      if (item.value("is_direct", false)) {
        throw Error(fmt::format("{} is asked for by its address, and cannot be locked", name),
                    "put it on an index");
      }
      const auto local = fetch::local_path_of(url);
      const std::string address =
          local ? fetch::file_url(m_services.tools.on_this_machine(*local))
                : fetch::carry_login(m_services.tools.reach(m_transaction.index), url);
      const std::string hash = item.at("download_info").at("archive_info").value("hash", "");
      Download file = hash.starts_with(k_hash)
                          ? Download{url, Sha256::parse(hash.substr(k_hash.size())),
                                     m_services.downloader.size_of(address)}
                          : m_services.downloader.fetch_current(address);
      file.link = fetch::display_name(url);
      packages.push_back(package(name, item.at("metadata").at("version"), file));
    }
    return packages;
  }

  // "name-version-tags.whl", where the name has no '-', or "name-version.tar.gz".
  [[nodiscard]] std::vector<LockedPackage> read_downloads(const host::Files& files) const {
    std::vector<LockedPackage> packages;
    for (const auto& name : files.list(Path())) {
      const bool is_wheel = name.ends_with(".whl");
      const size_t start = (is_wheel ? name.find('-') : name.rfind('-')) + 1;
      const size_t end =
          is_wheel ? name.find('-', start) : std::min(name.rfind(".tar."), name.rfind('.'));
      const Path path = Path() / name;
      packages.push_back(package(name.substr(0, start - 1), name.substr(start, end - start),
                                 {"", files.hash(path), files.inspect(path).size, name}));
    }
    return packages;
  }

  PipTransaction m_transaction;
  const SitePackages& m_site;
  const User& m_user;
  const Services& m_services;
  Strings m_flags;
};

}  // namespace

std::vector<LockedPackage> lock_with_pip(const PipTransaction& transaction, bool is_new,
                                         const std::vector<LockedPackage>& earlier,
                                         const User& user, const Services& services) {
  const host::Files own;
  PipTransaction here = transaction;
  here.python = services.tools.on_this_machine(transaction.python);
  const SitePackages site(is_new ? own : services.machine.files(user), here, user);
  services.events(Notice{"solving with pip"});
  auto packages = Locker(transaction, site, earlier, user, services).run(is_new);
  const auto of_conda = site.installed_by_conda();
  std::erase_if(packages, [&](const LockedPackage& package) {
    const bool replaces = std::ranges::any_of(transaction.requirements, [&](const auto& text) {
      const PipRequirement pin = PipRequirement::parse(text);
      return pin.name() == package.name && !site.meets(pin);
    });
    return (of_conda.contains(package.name) && !replaces) ||
           std::ranges::count(earlier, package.name, &LockedPackage::name) > 0;
  });
  return packages;
}

Solution locked_pip_changes(const LockedSet& set, const SitePackages& site) {
  Solution solution;
  for (const auto& package : set.packages) {
    const std::string old = site.version_of(package.name);
    bool is_there = old == package.version;
    // A folder's name spells a version in its own way.
    best_effort([&] {
      is_there = is_there || Version::parse(Scheme::pep440, old) ==
                                 Version::parse(Scheme::pep440, package.version);
    });
    if (!is_there) {
      solution.changes.push_back(change_to(package, old, Scheme::pep440));
    }
  }
  return solution;
}

PipOutcome locked_pip_outcome(const LockedSet& set, const PipTransaction& transaction,
                              const SitePackages& site, const User& user, const Facts& facts) {
  // A lock does not say which package needs which, so each stands for the whole set.
  Strings names;
  std::ranges::transform(set.packages, std::back_inserter(names), &LockedPackage::name);
  PipOutcome outcome{locked_pip_changes(set, site)};
  for (const auto& change : outcome.solution.changes) {
    outcome.metadata[change.name] = wheel_metadata(change.name, change.to, names, {});
  }
  add_consequences(outcome, transaction, site, user, facts);
  return outcome;
}

std::vector<Strings> locked_pip_arguments(const PipTransaction& transaction,
                                          const std::vector<LockedPackage>& packages,
                                          std::string_view folder) {
  std::vector<Strings> commands;
  for (const bool wheels : {true, false}) {
    Strings command{transaction.python.str(),
                    "-m",
                    "pip",
                    "install",
                    "--no-index",
                    "--find-links",
                    std::string(folder),
                    "--no-deps",
                    "--force-reinstall"};
    append(command, transaction.user_site ? Strings{"--user"} : Strings{});
    append(command, wheels ? Strings{} : Strings{"--no-build-isolation"});
    const size_t start = command.size();
    for (const auto& package : packages) {
      if (package.file.link.ends_with(".whl") == wheels) {
        command.push_back(pin_of(package));
      }
    }
    if (command.size() > start) {
      commands.push_back(command);
    }
  }
  return commands;
}

}  // namespace provision
