#include "stack/system/target.hpp"

#include "recipe/conditions.hpp"
#include "stack/cards.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"
#include "util/text.hpp"

namespace provision::stack {
namespace {

const Value* system_row(const Facts& facts, const Catalog& catalog) {
  // A preview of a recipe that names no release gets the first one listed.
  const bool any_release = facts.release.empty() && facts.codename.empty();
  for (const auto& row : catalog.rows("systems")) {
    Value when = row["when"];
    if (any_release) {
      when.erase("release");
    }
    if (recipe::first_mismatch(when, facts) == nullptr) {
      return &row;
    }
  }
  return nullptr;
}

const Value* system_row(const Site& site) {
  // NVIDIA's packages for Arm servers would replace parts of a Jetson's own system.
  if (site.facts.jetson) {
    return nullptr;
  }
  const Value* own = system_row(site.facts, site.catalog);
  return own != nullptr ? own : system_row(site.catalog.base_of(site.facts), site.catalog);
}

}  // namespace

Target::Target(const Site& site) : m_catalog(&site.catalog), m_system(system_row(site)) {
  const Facts& facts = site.facts;
  if (m_system != nullptr) {
    define("system", (*m_system)["name"].text);
  }
  define("platform", facts.family + "-" + facts.arch);
  const Value& processor = site.catalog.processor(facts);
  define("arch", processor["name"].text);
  define("repo-arch", processor["repository"].text);
  define("deb-arch", processor["debian"].text);
  set_trait("secure_boot", facts.secure_boot);
  set_trait("laptop", facts.laptop);
  if (facts.is_windows()) {
    for (const auto& row : site.catalog.rows("card_traits")) {
      set_trait(row["trait"].text, has_card_named(row["names"].texts(), site));
    }
  }
  if (const auto keys = rows("repository_keys"); !keys.empty()) {
    m_key = keys.front();
    define("key-file", (*m_key)["file"].text);
    define("key-fingerprint", (*m_key)["fingerprint"].text);
  }
}

const Value& Target::system() const {
  return m_system != nullptr ? *m_system : no_row();
}

const Value& Target::repository_key() const {
  return m_key != nullptr ? *m_key : no_row();
}

void Target::set_trait(const std::string& trait, bool holds) {
  if (holds) {
    m_traits.insert(trait);
  } else {
    m_traits.erase(trait);
  }
}

bool Target::suits(const Value& row) const {
  const auto is_among = [&](const std::string& word, const Value& globs) {
    const auto found = m_words.find(word);
    return !globs.is_set() || std::ranges::any_of(globs.texts(), [&](const std::string& glob) {
      return found != m_words.end() && matches_glob(glob, found->second);
    });
  };
  const auto holds = [&](const std::string& trait) { return m_traits.contains(trait); };
  return is_among("system", row["systems"]) && is_among("platform", row["platform"]) &&
         std::ranges::all_of(row["if"].texts(), holds) &&
         std::ranges::none_of(row["unless"].texts(), holds);
}

std::vector<const Value*> Target::rows(std::string_view table) const {
  std::vector<const Value*> found;
  for (const auto& row : m_catalog->rows(table)) {
    if (suits(row)) {
      found.push_back(&row);
    }
  }
  return found;
}

Value Target::fill(const Value& value) const {
  Value filled{
      .type = value.type, .text = fill_placeholders(value.text, m_words), .key = value.key};
  for (const auto& item : value.items) {
    if (!includes(Strings{"systems", "platform", "if", "unless"}, item.key)) {
      filled.items.push_back(fill(item));
    }
  }
  return filled;
}

}  // namespace provision::stack
