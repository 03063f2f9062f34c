#pragma once

#include "util/path_list.hpp"

namespace provision {

// One half of Windows's registry is the user's, and the other is everyone's.
enum class Hive { user, machine };

std::string_view name_of(Hive hive);

struct RegistryValue {
  std::string text;
  bool expands = false;  // The type is REG_EXPAND_SZ rather than REG_SZ.

  [[nodiscard]] std::string_view type() const { return expands ? "REG_EXPAND_SZ" : "REG_SZ"; }
  bool operator==(const RegistryValue&) const = default;
};

// This is a change to an environment variable in the registry. An exact step stops unless it finds
// `before`. An open one edits what it finds.
struct EditVariable {
  Hive hive = Hive::user;
  std::string name;
  std::optional<PathListEdit> list;
  // This is the whole value. With no list either, the variable is deleted.
  std::optional<std::string> text;
  std::optional<RegistryValue> before;
  std::optional<RegistryValue> after;
  // If it is set, the variable gets this value and type, in place of `text`.
  std::optional<RegistryValue> restored;

  [[nodiscard]] std::string title() const;  // An example is "the machine's Path".
  // Returns nothing where the variable is to be deleted.
  [[nodiscard]] std::optional<RegistryValue> applied_to(const std::optional<RegistryValue>& value,
                                                        const VariableLookup& lookup) const;
  // Lists the change from `before` to `after`, an entry on each line, marked with ' ', '+' or '-'.
  [[nodiscard]] Strings marked_entries() const;
};

}  // namespace provision
