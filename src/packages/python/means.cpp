// Between conda's and pip's transactions and what the journal keeps of them.

#include "util/version.hpp"
#include "packages/conda/python.hpp"
#include "packages/pip/sources.hpp"
#include "engine/undo/parts.hpp"

namespace provision {
namespace {

constexpr const char* k_hashes_of = "hashes of ";

}  // namespace

CondaTransaction conda_transaction_of(const Effect& effect) {
  const Origin& origin = *effect.origin;
  const auto one = [&](const char* name) { return join(origin.means_of(name), ""); };
  return {{Path(one("tool")), Path(one("root")), !one("mamba").empty()},
          effect.place,
          origin.means_of("channels"),
          {},
          one("cuda")};
}

PipTransaction pip_transaction_of(const Effect& effect) {
  return {effect.place,
          {},
          join(effect.origin->means_of("index"), ""),
          !effect.origin->means_of("user").empty(),
          false,
          effect.origin->means_of("extra_indexes"),
          effect.origin->means_of("find_links"),
          {},
          effect.origin->means_of("options")};
}

std::map<std::string, Strings> means_of(const CondaTransaction& transaction) {
  Strings channels;
  std::ranges::transform(transaction.channels, std::back_inserter(channels), storable_address);
  return {{"tool", {transaction.tool.program.str()}},
          {"root", {transaction.tool.root.str()}},
          {"mamba", transaction.tool.is_mamba ? Strings{Effect::k_on} : Strings{}},
          {"channels", channels},
          {"cuda", {transaction.cuda}}};
}

std::map<std::string, Strings> means_of(const PipTransaction& transaction) {
  const PipSource source = source_of(transaction);
  std::map<std::string, Strings> means{
      {"index", {source.index}},
      {"extra_indexes", source.extra_indexes},
      {"find_links", source.find_links},
      {"options", source.options},
      {"user", transaction.user_site ? Strings{Effect::k_on} : Strings{}}};
  for (const auto& [name, hashes] : transaction.hashes) {
    means[k_hashes_of + name] = hashes;
  }
  return means;
}

Inventory inventory_of(const CondaTransaction& transaction, const host::FileView& files) {
  Inventory inventory;
  for (const auto& [name, record] : read_conda_records(files, transaction.prefix)) {
    inventory[name] = record.state();
  }
  return inventory;
}

Inventory inventory_of(const PipTransaction& transaction, const host::FileView& files,
                       const User& user) {
  return SitePackages(files, transaction, user).versions();
}

std::string state_in(const Inventory& inventory, const std::string& name) {
  const auto found = inventory.find(name);
  return found == inventory.end() ? "" : found->second;
}

PythonBuild python_in_state(const std::string& state) {
  return python_build(state.substr(0, state.find(' ')), state.substr(state.find(' ') + 1));
}

bool changes_series(const Effect& effect) {
  return effect.subject == Effect::Subject::conda_package && effect.name == "python" &&
         !effect.before.empty() && !effect.after.empty() &&
         series_of(python_in_state(effect.before)) != series_of(python_in_state(effect.after));
}

PackageChange change_between(const Effect& effect, const std::string& from, const std::string& to) {
  const auto version_in = [](const std::string& state) { return state.substr(0, state.find(' ')); };
  PackageChange change{effect.name, version_in(from), version_in(to),
                       std::string(trim(to.substr(version_in(to).size())))};
  change.lowers =
      is_downgrade(effect.subject != Effect::Subject::pip_package ? Scheme::conda : Scheme::pep440,
                   change.from, change.to);
  return change;
}

void hold_to_hashes(PipTransaction& transaction, const Origin& origin, const Solution& solution) {
  for (const auto& change : solution.changes) {
    if (const Strings hashes = origin.means_of(k_hashes_of + change.name); !hashes.empty()) {
      transaction.requirements.push_back(change.name + "==" + change.to);
      transaction.hashes[change.name] = hashes;
    }
  }
}

}  // namespace provision
