#include "host/variable.hpp"

#include "util/diff.hpp"

namespace provision {

std::string_view name_of(Hive hive) {
  return hive == Hive::user ? "user" : "machine";
}

std::string EditVariable::title() const {
  return "the " + std::string(name_of(hive)) + "'s " + name;
}

std::optional<RegistryValue> EditVariable::applied_to(const std::optional<RegistryValue>& value,
                                                      const VariableLookup& lookup) const {
  if (restored) {
    return restored;
  }
  if (!list) {
    return text ? std::optional(
                      RegistryValue{*text, has_reference(*text) || (value && value->expands)})
                : std::nullopt;
  }
  RegistryValue result = value.value_or(RegistryValue{.expands = true});
  result.expands = result.expands || std::ranges::any_of(list->prepend, has_reference) ||
                   std::ranges::any_of(list->append, has_reference);
  result.text = edit_path_list(result.text, *list, lookup);
  const bool was_empty = value && value->text.empty();
  return result.text.empty() && !was_empty ? std::nullopt : std::optional(result);
}

Strings EditVariable::marked_entries() const {
  const auto entries_of = [&](const std::optional<RegistryValue>& value) {
    if (!value) {
      return Strings{};
    }
    return list ? split_path_list(value->text) : Strings{value->text};
  };
  return marked_lines(entries_of(before), entries_of(after));
}

}  // namespace provision
