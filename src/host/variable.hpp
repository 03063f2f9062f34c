#pragma once

#include "util/path_list.hpp"

namespace provision {

// The half of Windows's registry that is the user's, and the one that is everyone's.
enum class Hive { user, machine };

std::string_view name_of(Hive hive);

struct RegistryValue {
  std::string text;
  bool expands = false;  // REG_EXPAND_SZ, as against REG_SZ.

  [[nodiscard]] std::string_view type() const { return expands ? "REG_EXPAND_SZ" : "REG_SZ"; }
  bool operator==(const RegistryValue&) const = default;
};

// A change to an environment variable in the registry. An exact step stops unless it finds
// `before`. An open one edits what it finds.
struct EditVariable {
  Hive hive = Hive::user;
  std::string name;
  std::optional<PathListEdit> list;
  std::optional<std::string> text;  // The whole value. With no list either, it is deleted.
  std::optional<RegistryValue> before;
  std::optional<RegistryValue> after;
  std::optional<RegistryValue> restored;  // The outcome, type and all, in place of `text`.

  [[nodiscard]] std::string title() const;  // "the machine's Path"
  // Unset where there is to be no such variable.
  [[nodiscard]] std::optional<RegistryValue> applied_to(const std::optional<RegistryValue>& value,
                                                        const VariableLookup& lookup) const;
  // From `before` to `after`, entry by entry, each line marked with ' ', '+' or '-'.
  [[nodiscard]] Strings marked_entries() const;
};

}  // namespace provision
