#include "recipe/variables.hpp"

#include <fmt/core.h>

#include "host/system.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::recipe {
namespace {

Value default_of(const Value& declared) {
  return declared.type == Value::Type::map ? declared["default"] : declared;
}

// A malformed declaration is reported elsewhere. It may have been meant to declare a secret.
bool is_malformed(const Value& declared) {
  return std::ranges::any_of(declared.items, [](const Value& item) {
    return item.key != "default" && item.key != "env" && item.key != "secret";
  });
}

// A login, a /t/TOKEN and a query's token are known by their place. A secret elsewhere in an
// address is known only by its value.
void keep_address_secrets(const std::string& text, const Strings& secrets) {
  const Strings words = split_words(
      secrets.empty() ? ""
                      : replace_credentials(replace_all(text, "\n", " "), [](auto) { return ""; }));
  for (const auto& secret : secrets) {
    if (contains(secret, "://") || std::ranges::any_of(words, [&](const std::string& word) {
          return contains(word, "://") && contains(word, secret);
        })) {
      keep_address_secret(secret);
    }
  }
}

// Returns the reference's own position, if the value is on one line.
Position position_of(const std::string& reference, Position position) {
  const size_t column = position.line_text().find(reference, std::max(position.column, 1) - 1);
  position.column = column == std::string::npos ? position.column : static_cast<int>(column) + 1;
  return position;
}

}  // namespace

void Variables::declare(const Value& vars) {
  for (const auto& item : vars.items) {
    const Value& first = m_declared.emplace(item.key, item).first->second;
    // A misspelt declaration is reported with a line of the recipe, which may hold the default.
    if (is_malformed(item) || (item.has("secret") && item["secret"].flag() != false)) {
      m_secrets.insert(item.key);
    }
    for (const Value* each : {&first, &item}) {
      if (m_secrets.contains(item.key) && !contains(default_of(*each).text, "${{")) {
        keep_secret(default_of(*each).text);
      }
    }
  }
}

std::map<std::string, std::string> Variables::override_with(
    std::map<std::string, std::string> settings) {
  for (const auto& [name, declared] : m_declared) {
    if (const auto text =
            declared.has("env") ? host::environment_variable(declared["env"].text) : std::nullopt) {
      settings.emplace(name, *text);
      // A flag may override it, but it is still secret.
      keep_secret(m_secrets.contains(name) ? *text : "");
    }
  }
  for (const auto& [name, text] : settings) {
    if (!m_declared.contains(name)) {
      m_problems.add(fmt::format("--set names '{}', which is not a variable of the recipe", name),
                     suggest(name, names()), {});
    }
    learn(name, text);
  }
  return settings;
}

void Variables::substitute(Value& value, bool needed) {
  for (auto& item : value.items) {
    substitute(item, needed);
  }
  std::string result;
  Strings secrets;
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
    m_added_bytes += text ? text->size() : 0;
    limits::k_expanded_size.require(m_added_bytes, "the text that variables add", value.position);
    note_use(name, reference, value);
    if (text && is_hidden(name)) {
      add_once(secrets, *text);
    }
  }
  value.text = result.append(rest);
  keep_address_secrets(value.text, secrets);
}

std::optional<std::string> Variables::lookup(const std::string& name, const std::string& reference,
                                             const Position& position, bool needed) {
  if (const auto known = m_known.find(name); known != m_known.end()) {
    return known->second;
  }
  const auto declared = m_declared.find(name);
  if (declared == m_declared.end()) {
    const std::string hint = suggest(name, names());
    m_problems.add(fmt::format("unknown variable '{}'", name),
                   hint.empty() ? "declare it under `vars`" : hint,
                   position_of(reference, position));
  } else if (includes(m_resolving, name)) {
    m_problems.add(fmt::format("the variable '{}' depends on itself", name),
                   "break the circle: " + join(m_resolving, " -> ") + " -> " + name, position);
  } else if (default_of(declared->second).is_set()) {
    return resolve(name, default_of(declared->second), needed);
  } else if (needed) {
    m_problems.add(fmt::format("the variable '{}' has no value", name), how_to_give(name),
                   position_of(reference, position));
  }
  return std::nullopt;
}

// Failures are remembered too, or a few lines could take billions of tries.
std::optional<std::string> Variables::resolve(const std::string& name, Value text, bool needed) {
  if (m_failed.contains({name, needed})) {
    return std::nullopt;
  }
  m_resolving.push_back(name);
  limits::k_nesting.require(m_resolving.size(), "this variable", text.position);
  substitute(text, needed);
  m_resolving.pop_back();
  if (text.unresolved) {
    m_failed.emplace(name, needed);
    return std::nullopt;
  }
  learn(name, text.text);
  return text.text;
}

bool Variables::is_hidden(const std::string& name) const {
  return is_secret(name) || m_made_of_secrets.contains(name);
}

void Variables::note_use(const std::string& name, const std::string& reference,
                         const Value& value) {
  if (m_declared.contains(name) && is_malformed(m_declared.at(name))) {
    return;
  }
  if (is_hidden(name) && !m_resolving.empty()) {
    m_made_of_secrets.insert(m_resolving.back());
  } else if (is_hidden(name) && names_something(value.key)) {
    m_problems.add(fmt::format("a secret cannot be part of '{}'", value.key),
                   "names and paths are recorded, and others can list them",
                   position_of(reference, value.position));
  }
}

void Variables::learn(const std::string& name, const std::string& text) {
  m_known[name] = text;
  if (!m_secrets.contains(name) || text.empty()) {
    return;
  }
  keep_secret(text);
  if (trim(text).size() < k_shortest_secret && !is_malformed(m_declared.at(name))) {
    m_problems.add(fmt::format("the secret '{}' is too short to be hidden", name),
                   fmt::format("a secret has {} characters or more", k_shortest_secret), {});
  }
}

std::string Variables::how_to_give(const std::string& name) const {
  std::string hint = fmt::format("give it one with --set {}=VALUE", name);
  if (m_secrets.contains(name)) {
    hint += fmt::format(" or --set-file {}=FILE", name);
  }
  const Value& variable = m_declared.at(name)["env"];
  return hint + (variable.is_set() ? ", or in the environment as " + variable.text : "");
}

SecretVariables Variables::secrets() const {
  SecretVariables secrets;
  for (const auto& name : m_secrets) {
    const auto known = m_known.find(name);
    secrets[name] = {known == m_known.end() ? "" : known->second, m_declared.at(name)["env"].text};
  }
  return secrets;
}

Strings Variables::names() const {
  Strings all;
  for (const auto& entry : m_declared) {
    all.push_back(entry.first);
  }
  return all;
}

bool names_something(std::string_view key) {
  return includes(split_words("id name path to prefix creates"), key);
}

std::string escape_variables(std::string_view text) {
  return replace_all(text, "${{", "$${{");
}

}  // namespace provision::recipe
