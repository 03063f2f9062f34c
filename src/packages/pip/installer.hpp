#pragma once

#include "engine/run/job.hpp"
#include "packages/pip/outcome.hpp"
#include "packages/pip/settings.hpp"
#include "packages/pip/sources.hpp"

namespace provision {

// The pins of an environment contradict each other, which no earlier step can change.
class PinClash : public Error {
 public:
  using Error::Error;
};

// This is what an earlier step will make of the environment, for a solve ahead of that step.
struct Foresight {
  std::optional<Path> python;  // It is that of a trial environment, if its own is yet to come.
  std::map<std::string, std::string>
      conda_packages;               // These are new versions, by their names on PyPI.
  bool may_change_sources = false;  // An earlier command might publish a package, or name an index.
};

// This is what an installer is asked to solve.
struct WheelRequest {
  PipTransaction transaction;  // It asks for the earlier steps' packages too.
  const SitePackages& site;    // It may be a projection.
  const Foresight& foresight;
  const User& user;
  const Services& services;
};

// This is where a command may look for packages.
enum class Sources {
  usual,        // It heeds the recipe and the user's settings.
  recipe_only,  // A lock can name only the indexes that the recipe does.
  folder_only,  // It installs files that are at hand.
};

// A program that solves and installs the packages of a pip step. It takes pip's arguments, and
// leaves the standard records, so that planning, undo and repair are the same for each.
class WheelInstaller {
 public:
  virtual ~WheelInstaller() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // Returns the first arguments of a command such as "install".
  [[nodiscard]] virtual Strings start(const std::string& verb, const Path& python) const = 0;
  // Makes arguments ready to run.
  [[nodiscard]] virtual Command command(Strings arguments, const PipTransaction& transaction,
                                        Sources sources, const User& user,
                                        const Services& services) const = 0;

  // Returns the user's settings that it heeds for that Python.
  [[nodiscard]] virtual IndexSettings settings(const Path& python, const host::FileView& files,
                                               const User& user, const Services& services) const;

  // The result is unset if the program is too old to tell what it would do.
  [[nodiscard]] virtual std::optional<PipOutcome> solve(const WheelRequest& request) const = 0;
  // Returns the files for a lock. Unless the Python `is_new`, its packages count for nothing.
  [[nodiscard]] virtual std::vector<ChosenFile> choose_files(const WheelRequest& request,
                                                             bool is_new) const = 0;
  // Finds out whether it can get a batch, for `python` if that is set. `needs` gets what each of
  // its packages depends on, if the program can tell.
  virtual CommandResult try_batch(const PipBatch& batch, const std::optional<PythonBuild>& python,
                                  const User& user, const Services& services,
                                  std::map<std::string, Strings>* needs) const = 0;

  // Returns the arguments that bring a batch into `folder`, and leave the environment alone.
  [[nodiscard]] virtual Strings fetch_arguments(const PipBatch& batch,
                                                const std::optional<PythonBuild>& python,
                                                const Path& folder,
                                                ToolEnvironment& tools) const = 0;
  // Returns the flags that make it choose wheels for the machine that a lock is for.
  [[nodiscard]] virtual Strings platform_flags(const Services& services) const = 0;
  // Returns whether it still takes source archives with those flags.
  [[nodiscard]] virtual bool takes_sources_for_platform() const = 0;
  // Returns whether fetching unpacks them. They are then installed from the program's own cache.
  [[nodiscard]] virtual bool unpacks() const { return false; }
  // Builds and installs a package, once all wheels are in place.
  virtual void build(const PipBatch& batch, const Job& job) const;
  // Fills in what the files take to download, and on disk.
  virtual void measure(PipOutcome& outcome, const WheelRequest& request) const;
  // Runs when `solution` has been installed.
  virtual void finish(const PipTransaction& /*transaction*/, const Solution& /*solution*/,
                      const Job& /*job*/) const {}

  // Returns whether pip does the step if this program cannot.
  [[nodiscard]] virtual bool is_optional() const { return false; }
  // Throws an Error, without solving, if it cannot serve that environment. `python` is its version.
  virtual void require_suited(const WheelRequest& /*request*/,
                              const std::string& /*python*/) const {}
  // Returns a Python to solve with, if an earlier step of this program's own is yet to make
  // `python`.
  [[nodiscard]] virtual std::optional<Path> stand_in(const Path& /*python*/, const User& /*user*/,
                                                     const Context& /*context*/) const {
    return std::nullopt;
  }
  // Adds what undo and repair need to use this program again.
  virtual void add_undo_data(const PipTransaction& /*transaction*/, UndoData& /*data*/) const {}
};

const WheelInstaller& installer_of(const PipTransaction& transaction);

// Runs a program that only looks, and writes what it says to the log.
CommandResult run_and_log(const Command& command, const User& user, const Services& services);
Error cannot_be_locked(const std::string& name);

}  // namespace provision
