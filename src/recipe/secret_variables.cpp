#include "recipe/secret_variables.hpp"

#include <fmt/core.h>

#include <utility>

#include "recipe/variables.hpp"
#include "recipe/yaml.hpp"
#include "util/redact.hpp"

namespace provision::recipe {
namespace {

constexpr const char* k_dollar_variable = "dollar_sign";

// A bundle holds what these addresses serve, and its lock knows them without their credentials.
bool is_only_downloaded(const Value& item, const Value& parent) {
  return includes(Strings{"index", "extra_indexes", "find_links", "channels"}, item.key) ||
         (item.key == "url" && parent.has("sha256"));
}

void take_credentials_out(Value& value, bool is_unused, SecretReferences& references,
                          Strings& needed) {
  value.text = replace_credentials(value.text, [&](std::string_view credential) {
    if (is_unused) {
      return std::string("***");
    }
    add_once(needed, references.name_for(credential));
    return "${{ " + references.name_for(credential) + " }}";
  });
  for (auto& item : value.items) {
    take_credentials_out(item, is_unused || is_only_downloaded(item, value), references, needed);
  }
}

}  // namespace

std::string SecretReferences::name_for(std::string_view credential) {
  if (const auto known = m_made_up.find(credential); known != m_made_up.end()) {
    return known->second;
  }
  std::string name = fmt::format("CREDENTIAL_{}", m_made_up.size() + 1);
  while (m_declared.contains(name)) {
    name += '_';
  }
  m_used[name] = name;
  return m_made_up[std::string(credential)] = name;
}

// The longest goes first, since one secret may hold another.
std::string SecretReferences::without_declared(std::string_view text) {
  std::string result;
  std::string plain;
  const auto finish_plain = [&] {
    // A secret that is still here has been encoded, for example by the stack.
    result +=
        replace_secrets(escape_variables(std::exchange(plain, "")),
                        [&](std::string_view form) { return "${{ " + name_for(form) + " }}"; });
  };
  while (!text.empty()) {
    const SecretVariables::value_type* found = nullptr;
    for (const auto& entry : m_declared) {
      const std::string& value = entry.second.value;
      if (value.size() > (found != nullptr ? found->second.value.size() : 0) &&
          text.starts_with(value)) {
        found = &entry;
      }
    }
    if (found == nullptr) {
      plain += text.front();
      text.remove_prefix(1);
      continue;
    }
    finish_plain();
    if (result.ends_with('$')) {  // A '$' would escape the reference.
      const size_t start = result.find_last_not_of('$') + 1;
      result =
          result.substr(0, start) +
          replace_all(result.substr(start), "$", std::string("${{ ") + k_dollar_variable + " }}");
      m_uses_dollar = true;
    }
    m_used[found->first] = found->second.env;
    result += "${{ " + found->first + " }}";
    text.remove_prefix(found->second.value.size());
  }
  finish_plain();
  return result;
}

void SecretReferences::unresolve(Value& value) {
  // No secret can be part of a name or a path, so one that occurs there does so by chance.
  const std::string text =
      names_something(value.key) ? escape_variables(value.text) : without_declared(value.text);
  value.text = replace_credentials(
      text, [&](std::string_view credential) { return "${{ " + name_for(credential) + " }}"; });
  for (auto& item : value.items) {
    unresolve(item);
  }
}

void SecretReferences::declare_in(Value& vars) const {
  for (const auto& [name, env] : m_used) {
    vars.set(name, Value::map_of({{"secret", Value::of("true")},
                                  {"env", env.empty() ? Value{} : Value::of(env)}}));
  }
  if (m_uses_dollar) {
    vars.set(k_dollar_variable, Value::of("$"));
  }
}

Strings drop_secret_defaults(Value& document, const SecretVariables& secrets) {
  Strings names;
  const auto vars = std::ranges::find(document.items, "vars", &Value::key);
  if (vars == document.items.end()) {
    return names;
  }
  for (auto& variable : vars->items) {
    const bool is_short = variable.type != Value::Type::map;
    const std::string& text = is_short ? variable.text : variable["default"].text;
    if (secrets.contains(variable.key) && !text.empty() && !contains(text, "${{")) {
      names.push_back(variable.key);
      variable.text.clear();
      variable.erase("default");
      variable.set("secret", Value::of("true"));
    }
  }
  return names;
}

std::string offline_copy(const std::string& name, const std::string& text,
                         const SecretVariables& secrets, SecretReferences& references,
                         Strings& needed) {
  Problems ignored;
  Value document = parse_yaml(name, text, ignored);
  const std::string whole = to_yaml(document);
  for (const auto& variable : drop_secret_defaults(document, secrets)) {
    add_once(needed, variable);
  }
  take_credentials_out(document, false, references, needed);
  // A comment may hold a secret too.
  if (to_yaml(document) == whole && !holds_secret(text)) {
    return text;
  }
  Value vars = document["vars"];
  for (auto& variable : vars.items) {
    // A null would not be written.
    variable.type = variable.is_set() ? variable.type : Value::Type::map;
  }
  references.declare_in(vars);
  document.set("vars", vars);
  return to_yaml(document);
}

}  // namespace provision::recipe
