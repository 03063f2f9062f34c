#include "engine/effect.hpp"

#include <array>
#include <unordered_map>

#include "util/windows_names.hpp"

namespace provision {
namespace {

constexpr auto k_subjects = std::to_array<std::string_view>(
    {"path", "block", "package", "hold", "automatic", "conda_env", "conda_package", "pip_package",
     "variable", "list_entry", "service", "loss", "workplace"});

}  // namespace

Strings Origin::means_of(const std::string& name) const {
  const auto found = means.find(name);
  return found == means.end() ? Strings{} : found->second;
}

std::string Effect::key_of(Subject subject, const Path& place, const std::string& name) {
  const bool in_registry = subject == Subject::variable || subject == Subject::list_entry;
  return std::string(name_of(subject)) + '\0' +
         (place.is_windows() ? fold_case(place.str()) : place.str()) + '\0' +
         (in_registry ? fold_case(name) : name);
}

bool Effect::accounts_for(const std::string& state) const {
  return state == before || state == after || state == pending;
}

void Effect::extend(const Effect& later) {
  const bool was_ours = later.pending && accounts_for(*later.pending);
  // A block's write keeps the rest of the file, so an edit there remains someone else's.
  const bool keeps_an_edit = subject == Subject::path && later.in_part && after != before &&
                             later.after != before && !accounts_for(later.before);
  if (subject == Subject::pip_package && !after.empty() && later.before.empty()) {
    origin = later.origin;  // The package was gone, perhaps with its whole environment.
  }
  pending = was_ours ? later.pending : std::nullopt;
  after = keeps_an_edit ? after : later.after;
  if (subject == Subject::path) {
    detail = later.detail;  // The permissions that it was left with.
  }
  asked_for = asked_for || later.asked_for;
  in_part = in_part && (later.in_part || later.before == later.after);
  secret = secret || later.secret;
}

std::string_view name_of(Effect::Subject subject) {
  return k_subjects.at(static_cast<size_t>(subject));
}

std::optional<Effect::Subject> subject_named(std::string_view name) {
  const auto* found = std::ranges::find(k_subjects, name);
  return found == k_subjects.end()
             ? std::nullopt
             : std::optional(static_cast<Effect::Subject>(found - k_subjects.begin()));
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

}  // namespace provision
