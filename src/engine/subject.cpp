#include "engine/subject.hpp"

#include "engine/ledger/ownership.hpp"

namespace provision {

namespace {

std::vector<const Subject*>& known_subjects() {
  static std::vector<const Subject*> subjects;
  return subjects;
}

}  // namespace

Subject::Subject(std::string_view its_name, Traits its_traits)
    : name(its_name), traits(its_traits) {
  known_subjects().push_back(this);
}

const std::vector<const Subject*>& Subject::all() {
  return known_subjects();
}

std::vector<const Subject*> Subject::all_in(const Effects& effects) {
  std::vector<const Subject*> subjects;
  for (const auto& effect : effects) {
    add_once(subjects, effect.subject);
  }
  return subjects;
}

bool Subject::is_wanted(const Effect& effect, const WantedThings& wanted) const {
  return wanted.asks_for(effect);
}

}  // namespace provision
