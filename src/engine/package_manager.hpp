#pragma once

#include "engine/goal.hpp"

namespace provision {

struct Job;

// A footprint says where a transaction takes space.
struct Footprint {
  Path folder;
  std::optional<Path> downloads_to;  // If it is unset, downloads go to provision's cache.
  bool keeps_downloads = true;
  bool streams_downloads = false;  // It unpacks them as they come, so they take no space.
  bool copies_downloads =
      false;  // It installs a downloaded file from a copy in the scratch folder.
};

// A manager may consult this while it locks one step.
struct LockContext {
  struct LockedStep {
    Transaction transaction;
    LockedSet set;
  };

  const Goals& goals;
  Context context;
  std::vector<LockedStep> earlier;
  std::map<Path, Path> trial_pythons;  // The key is the Python that each stands in for.
};

// An item is something that is installed, as a bill of materials lists it.
struct InstalledItem {
  std::string type;  // This is its package URL type: deb, rpm, conda, pypi or generic.
  std::string name;
  std::string version;
  std::map<std::string, std::string> qualifiers;
  // This is the hash of the file that it came from, or empty if that is not known.
  std::string sha256;
  std::string hash_source;
  std::string place;  // This is its environment, or where it was put.
};

// This is what a transaction asks of one Python.
struct PythonRequest {
  Path python;
  bool user_site = false;
  Strings requirements;  // These are in pip's form.
  Strings names;         // These are the manager's own names.
};

// A manager is a program that installs packages. Each has a folder below packages/, which also
// holds the goals that solve with it and the subjects that undo and repair its work.
class PackageManager {
 public:
  virtual ~PackageManager() = default;

  // Locks store it.
  [[nodiscard]] virtual std::string_view name() const = 0;
  // Returns the environment that the transaction makes or changes as a whole, if there is one.
  [[nodiscard]] virtual std::optional<Path> environment(const Transaction& /*transaction*/) const {
    return std::nullopt;
  }
  // Returns nothing unless the transaction installs packages for a Python.
  [[nodiscard]] virtual std::optional<PythonRequest> python_request(
      const Transaction& /*transaction*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual Footprint footprint(const Transaction& transaction,
                                            const User& user) const = 0;
  // Adds what a saved plan must bind besides the packages, such as where they come from.
  virtual void describe(const Transaction& /*transaction*/, OperationRecord& /*record*/) const {}

  // Waits until no other program is using the manager. Throws an Error after `timeout`.
  virtual void wait(const Services& /*services*/, std::chrono::seconds /*timeout*/) const {}
  [[nodiscard]] virtual UndoData undo_data(const Transaction& transaction) const = 0;
  // Records the effects in the journal, and then makes the change.
  virtual void apply(const ChangePackages& change, const Job& job) const = 0;

  // Lists what the transaction asks for. A lock fits a recipe while these lines stay the same.
  [[nodiscard]] virtual Strings requests(const Transaction& transaction) const = 0;
  [[nodiscard]] virtual LockedSet lock(const Transaction& transaction, const Goal& goal,
                                       LockContext& context) const = 0;
  // If the step installs that Python, this makes a temporary copy for other steps to solve with.
  [[nodiscard]] virtual std::optional<Path> trial_python(const LockContext::LockedStep& /*step*/,
                                                         const Path& /*python*/,
                                                         const User& /*user*/,
                                                         const Services& /*services*/) const {
    return std::nullopt;
  }

  // Lists all that is installed in the place where the transaction installs.
  [[nodiscard]] virtual std::vector<InstalledItem> installed(const Transaction& transaction,
                                                             const User& user,
                                                             const Services& services) const = 0;
};

}  // namespace provision
