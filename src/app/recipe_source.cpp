#include "app/recipe_source.hpp"

#include <fmt/core.h>

#include "app/input.hpp"
#include "engine/ledger/ownership.hpp"
#include "host/system.hpp"
#include "packages/pip/sources.hpp"

namespace provision {
namespace {

std::string short_hash_of(const Strings& parts) {
  constexpr size_t k_digits = 16;
  return Sha256::of(join(parts, std::string(1, '\0'))).hex().substr(0, k_digits);
}

// A file that this user may not look at is assumed to exist.
bool is_gone(const Path& file) {
  try {
    return !host::Files().follow(file).exists();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<Path> recipe_file_of(const Input& input) {
  const PlanRequest& request = input.request;
  if (input.is_bundle || request.recipe.empty()) {
    return std::nullopt;
  }
  const Path path =
      (request.choices.folder ? *request.choices.folder : host::working_folder()) / request.recipe;
  const auto text = input.recipe.texts.find(path.str());
  if (text == input.recipe.texts.end() || text->second.type != FileType::regular) {
    return std::nullopt;
  }
  // A saved plan may come from a folder that is out of reach here.
  Path file = path;
  best_effort([&] { file = host::Files().resolve(path); });
  return file;
}

std::optional<Reading> reading_of(const Input& input) {
  const auto file = recipe_file_of(input);
  if (!file) {
    return std::nullopt;
  }
  const std::set<std::string> extras(input.request.choices.extras.begin(),
                                     input.request.choices.extras.end());
  Strings choices{file->str(), join({extras.begin(), extras.end()}, " ")};
  for (const auto& [name, value] : input.recipe.given) {
    // A secret is skipped: a new token is not a new choice, and its hash must not be stored.
    if (!includes(input.recipe.secrets, name)) {
      append(choices, {name, value});
    }
  }
  Strings texts;
  for (const auto& entry : input.recipe.texts) {
    if (!is_plan_file(entry.second.text)) {
      texts.push_back(entry.second.text);
    }
  }
  std::ranges::sort(texts);
  return Reading{short_hash_of(choices), short_hash_of(texts)};
}

Strings name_clash_of(const Input& input, const Ledger& ledger) {
  const std::string& name = input.recipe.name;
  const auto known = ledger.recipe_files.find(name);
  const auto file = recipe_file_of(input);
  if (known == ledger.recipe_files.end() || known->second == file || is_gone(known->second) ||
      !includes(recipes_in(ledger), name)) {
    return {};
  }
  return {fmt::format(
      "the name {} was last applied from another file, {}, so this plan works on that file's "
      "environment and records; if this is another project, give it another `name`",
      name, known->second.str())};
}

namespace {

void add_addresses_in(const Value& value, ToolEnvironment& tools) {
  for (const auto& item : value.items) {
    add_addresses_in(item, tools);
  }
  const std::string stored = storable_address(value.text);
  // The user's own --mirror for the stored address wins.
  if (stored != value.text && !value.unresolved && tools.network().mirrored(stored) == stored) {
    tools.add_mirror({stored, tools.network().mirrored(value.text)});
  }
}

void add_addresses_in(const recipe::Part& part, ToolEnvironment& tools) {
  add_addresses_in(part.stack, tools);
  for (const auto& resource : part.resources) {
    if (resource.kind == "pip" || resource.kind == "conda_env") {
      add_addresses_in(resource.keys, tools);
    }
  }
}

}  // namespace

void restore_credentials(const Path& file, const PlanRequest& request, ToolEnvironment& tools) {
  // A failure is ignored: most undos need no index, and one that does reports its own error.
  best_effort([&] {
    if (host::Files().follow(file).type != FileType::regular) {
      return;
    }
    const recipe::Recipe recipe =
        recipe::load(file.str(), request.choices, whole_recipe_shape(request));
    add_addresses_in(recipe.body, tools);
    for (const auto& extra : recipe.extras) {
      add_addresses_in(extra.part, tools);
    }
  });
}

}  // namespace provision
