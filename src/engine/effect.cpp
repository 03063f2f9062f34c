#include "engine/effect.hpp"

#include <unordered_map>

#include "engine/subject.hpp"
#include "util/windows_names.hpp"

namespace provision {

Strings Origin::noted(const std::string& name) const {
  const auto found = undo_data.find(name);
  return found == undo_data.end() ? Strings{} : found->second;
}

std::string Effect::key_of(const Subject* subject, const Path& place, const std::string& name) {
  return std::string(subject->name) + '\0' +
         (place.is_windows() ? fold_case(place.str()) : place.str()) + '\0' +
         (subject->traits.ignores_case ? fold_case(name) : name);
}

bool Effect::accounts_for(const std::string& state) const {
  return state == before || state == after || state == pending;
}

void Effect::extend(const Effect& later) {
  const bool was_ours = later.pending && accounts_for(*later.pending);
  // A block's write keeps the rest of the file, so an edit there remains someone else's.
  const bool keeps_an_edit = subject == subjects::k_path && later.in_part && after != before &&
                             later.after != before && !accounts_for(later.before);
  subject->extend(*this, later);
  pending = was_ours ? later.pending : std::nullopt;
  after = keeps_an_edit ? after : later.after;
  asked_for = asked_for || later.asked_for;
  in_part = in_part && (later.in_part || later.before == later.after);
  secret = secret || later.secret;
}

Effects merged(const Effects& effects) {
  Effects result;
  std::unordered_map<std::string, size_t> places;
  for (const auto& effect : effects) {
    const auto [place, is_new] = places.emplace(effect.key(), result.size());
    if (is_new) {
      result.push_back(effect);
    } else {
      result[place->second].extend(effect);
    }
  }
  return result;
}

Effects effects_on(const Subject* subject, Effects effects) {
  std::erase_if(effects, [&](const Effect& effect) { return effect.subject != subject; });
  return effects;
}

}  // namespace provision
