#include "packages/pip/lock.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "fetch/url.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/wheel_tags.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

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
      append(m_transaction.options,
             {"--find-links", stage(earlier, file_name_of, user, services).front().parent().str()});
      std::ranges::transform(earlier, std::back_inserter(m_transaction.requirements), pin_of);
    }
  }

  [[nodiscard]] std::vector<LockedPackage> run(bool is_new) const {
    std::vector<LockedPackage> packages;
    for (const auto& chosen : choose_files(is_new)) {
      Download file = download_of(chosen);
      if (const auto allowed = m_transaction.hashes.find(chosen.name);
          allowed != m_transaction.hashes.end() &&
          std::ranges::count(allowed->second, file.sha256, Sha256::parse) == 0) {
        throw Error(chosen.url + " has none of the recipe's hashes",
                    "check `hashes`, and the index");
      }
      file.link = fetch::display_name(chosen.url);
      file.url = hide_credentials(page_for(chosen.name, file.link));
      packages.push_back({chosen.name, chosen.version, "", std::move(file)});
    }
    return packages;
  }

 private:
  [[nodiscard]] std::vector<ChosenFile> choose_files(bool is_new) const {
    const WheelInstaller& installer = installer_of(m_transaction);
    const auto choose = [&](const Strings& flags) {
      const Foresight none;
      PipTransaction asked = m_transaction;
      append(asked.options, flags);
      return installer.choose_files({asked, m_site, none, m_user, m_services}, is_new);
    };
    const Machine& machine = m_services.machine;
    if (!machine.solves_for) {
      return choose({});
    }
    const Strings flags = installer.platform_flags(m_services);
    try {
      return choose(flags);
    } catch (const Error&) {
      if (installer.takes_sources_for_platform()) {
        throw;
      }
      // A source archive may be all that was lacking. The finished lock's tags are checked.
      return choose({});
    }
  }

  [[nodiscard]] Download download_of(const ChosenFile& chosen) const {
    const auto local = fetch::local_path_of(chosen.url);
    const std::string address =
        local ? fetch::file_url(m_services.tools.on_this_machine(*local))
              : fetch::carry_login(m_services.tools.reach(m_transaction.index), chosen.url);
    if (!chosen.sha256) {
      return m_services.downloader.fetch_current(address);
    }
    return {chosen.url, *chosen.sha256,
            chosen.size ? chosen.size : m_services.downloader.size_of(address)};
  }

  // An installer does not say where it found a file.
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

  PipTransaction m_transaction;
  const SitePackages& m_site;
  const User& m_user;
  const Services& m_services;
};

}  // namespace

std::vector<LockedPackage> lock_with_pip(const PipTransaction& transaction, bool is_new,
                                         const std::vector<LockedPackage>& earlier,
                                         const User& user, const Services& services) {
  const host::Files own = host::Files().as(user);
  PipTransaction here = transaction;
  here.python = services.tools.on_this_machine(transaction.python);
  const SitePackages site(is_new ? own : services.machine.files(user), here, user);
  services.events(Notice{"solving with " + installer_of(transaction).name()});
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
    Strings command = installer_of(transaction).start("install", transaction.python);
    append(command,
           {"--no-index", "--find-links", std::string(folder), "--no-deps", "--force-reinstall"});
    append(command, transaction.user_site ? Strings{"--user"} : Strings{});
    append(command, wheels ? Strings{} : Strings{"--no-build-isolation"});
    const size_t start = command.size();
    for (const auto& package : packages) {
      if (file_name_of(package).ends_with(".whl") == wheels) {
        command.push_back(pin_of(package));
      }
    }
    if (command.size() > start) {
      commands.push_back(command);
    }
  }
  return commands;
}

std::optional<Path> trial_python_for(const Path& python, const User& user, LockContext& context) {
  for (const auto& step : context.earlier) {
    if (context.trial_pythons.contains(python)) {
      break;
    }
    if (const auto trial =
            step.transaction.manager().trial_python(step, python, user, context.context)) {
      context.trial_pythons[python] = *trial;
    }
  }
  const auto found = context.trial_pythons.find(python);
  return found == context.trial_pythons.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace provision
