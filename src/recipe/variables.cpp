#include "recipe/variables.hpp"

#include <fmt/core.h>

namespace provision::recipe {
namespace {

constexpr size_t k_longest_text = size_t{16} << 20U;

// The reference's own column, where the value stands on one line.
Position position_of(const std::string& reference, Position position) {
  const size_t column = position.line_text().find(reference, std::max(position.column, 1) - 1);
  position.column = column == std::string::npos ? position.column : static_cast<int>(column) + 1;
  return position;
}

}  // namespace

void Variables::declare(const Value& vars) {
  for (const auto& item : vars.items) {
    m_defaults.emplace(item.key, item);
  }
}

void Variables::override_with(const std::map<std::string, std::string>& settings) {
  for (const auto& [name, text] : settings) {
    if (!m_defaults.contains(name)) {
      m_problems.add(fmt::format("--set names '{}', which is not a variable of the recipe", name),
                     suggest(name, names()), {});
    }
    m_known[name] = text;
  }
}

void Variables::substitute(Value& value, bool needed) {
  for (auto& item : value.items) {
    substitute(item, needed);
  }
  std::string result;
  std::string_view rest = value.text;
  for (size_t at = 0; (at = rest.find("${{")) != std::string_view::npos;) {
    result += rest.substr(0, at);
    if (at > 0 && rest[at - 1] == '$') {
      result += "{{";
      rest.remove_prefix(at + 3);
      continue;
    }
    const size_t end = rest.find("}}", at);
    if (end == std::string_view::npos) {
      m_problems.add("this '${{' is never closed", "write ${{ name }}, or $${{ for the text itself",
                     position_of("${{", value.position));
      value.unresolved = true;
      return;
    }
    const std::string reference(rest.substr(at, end + 2 - at));
    const std::string name(trim(rest.substr(at + 3, end - at - 3)));
    const auto text = lookup(name, reference, value.position, needed);
    value.unresolved = value.unresolved || !text;
    result += text.value_or(reference);
    rest.remove_prefix(end + 2);
    if (result.size() > k_longest_text) {
      throw Error("variables make this text longer than 16 MB", "", value.position);
    }
  }
  value.text = result.append(rest);
}

std::optional<std::string> Variables::lookup(const std::string& name, const std::string& reference,
                                             const Position& position, bool needed) {
  if (const auto known = m_known.find(name); known != m_known.end()) {
    return known->second;
  }
  const auto declared = m_defaults.find(name);
  if (declared == m_defaults.end()) {
    const std::string hint = suggest(name, names());
    m_problems.add(fmt::format("unknown variable '{}'", name),
                   hint.empty() ? "declare it under `vars`" : hint,
                   position_of(reference, position));
  } else if (includes(m_resolving, name)) {
    m_problems.add(fmt::format("the variable '{}' depends on itself", name),
                   "break the circle: " + join(m_resolving, " -> ") + " -> " + name, position);
  } else if (declared->second.is_set()) {
    Value value = declared->second;
    m_resolving.push_back(name);
    substitute(value, needed);
    m_resolving.pop_back();
    if (!value.unresolved) {
      return m_known[name] = value.text;
    }
  } else if (needed) {
    m_problems.add(fmt::format("the variable '{}' has no value", name),
                   fmt::format("give it one with --set {}=VALUE", name),
                   position_of(reference, position));
  }
  return std::nullopt;
}

Strings Variables::names() const {
  Strings all;
  for (const auto& entry : m_defaults) {
    all.push_back(entry.first);
  }
  return all;
}

std::string escape_variables(std::string_view text) {
  return replace_all(text, "${{", "$${{");
}

}  // namespace provision::recipe
