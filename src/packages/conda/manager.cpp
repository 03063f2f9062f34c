#include <nlohmann/json.hpp>

#include "engine/package_manager.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/spec.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"
#include "packages/python/apply.hpp"
#include "util/limits.hpp"

namespace provision {

namespace {

class CondaManager final : public PackageManager {
 public:
  [[nodiscard]] std::string_view name() const override { return "conda"; }

  [[nodiscard]] std::optional<Path> environment(const Transaction& transaction) const override {
    return transaction.get<CondaTransaction>().prefix;
  }

  [[nodiscard]] std::optional<PythonRequest> python_request(
      const Transaction& transaction) const override {
    const auto& conda = transaction.get<CondaTransaction>();
    PythonRequest request{python_of(conda.prefix)};
    for (const auto& spec : conda.specs) {
      request.names.push_back(CondaSpec::parse(spec).name());
    }
    return conda.serves_venvs ? std::nullopt : std::optional(request);
  }

  [[nodiscard]] Footprint footprint(const Transaction& transaction,
                                    const User& /*user*/) const override {
    const auto& conda = transaction.get<CondaTransaction>();
    return {conda.prefix, conda.tool.root};
  }

  void describe(const Transaction& transaction, OperationRecord& record) const override {
    record.add("from", transaction.get<CondaTransaction>().channels);
  }

  [[nodiscard]] UndoData undo_data(const Transaction& transaction) const override {
    return undo_data_of(transaction.get<CondaTransaction>());
  }

  void apply(const ChangePackages& change, const Job& job) const override {
    apply_with_conda(change.transaction.get<CondaTransaction>(), change, job);
  }

  [[nodiscard]] Strings requests(const Transaction& any) const override {
    const auto& transaction = any.get<CondaTransaction>();
    Strings lines = transaction.specs;
    lines.push_back("(from " + join(transaction.channels, ", ") + ")");
    return lines;
  }

  [[nodiscard]] LockedSet lock(const Transaction& transaction, const Goal& goal,
                               LockContext& context) const override {
    return {.manager = "conda",
            .packages = lock_with_conda(transaction.get<CondaTransaction>(), goal.outline.user,
                                        context.context)};
  }

  [[nodiscard]] std::optional<Path> trial_python(const LockContext::LockedStep& step,
                                                 const Path& python, const User& user,
                                                 const Services& services) const override {
    const auto& conda = step.transaction.get<CondaTransaction>();
    if (python != python_of(conda.prefix)) {
      return std::nullopt;
    }
    return python_of(make_trial_environment(conda, step.set, user, services));
  }

  // The wheels in the environment count too, whoever put them there.
  [[nodiscard]] std::vector<InstalledItem> installed(const Transaction& transaction,
                                                     const User& user,
                                                     const Services& services) const override {
    const Path& prefix = transaction.get<CondaTransaction>().prefix;
    std::vector<InstalledItem> items;
    const host::FileView& files = services.machine.files(user);
    for (const auto& [package, record] : read_conda_records(files, prefix)) {
      const std::string text = files.read(record.file).value_or("");
      const auto json = parse_leniently<nlohmann::json>(text);
      const auto field = [&](const char* key) {
        return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
      };
      // The address ends in "CHANNEL/PLATFORM/FILE".
      const Strings parts = split(field("url"), '/');
      items.push_back({"conda",
                       package,
                       record.version,
                       {{"build", record.build},
                        {"channel", parts.size() > 2 ? parts[parts.size() - 3] : ""},
                        {"subdir", field("subdir")},
                        {"type", field("url").ends_with(".conda") ? "conda" : "tar.bz2"}},
                       field("sha256"),
                       "record",
                       prefix.str()});
    }
    const Transaction wheels = PipTransaction{python_of(prefix)};
    append(items, wheels.manager().installed(wheels, user, services));
    return items;
  }
};

}  // namespace

CondaTransaction::operator Transaction() const {
  static const CondaManager k_manager;
  return {k_manager, *this};
}

}  // namespace provision
