#include "packages/python/effects.hpp"

#include "engine/run/intents.hpp"

namespace provision {

namespace {

void record_packages(const Effect& sample, const Inventory& before, const Inventory& after,
                     const Strings& asked_for, const Job& job) {
  Inventory names = before;
  names.insert(after.begin(), after.end());
  Effects effects;
  for (const auto& entry : names) {
    Effect effect = sample;
    effect.name = entry.first;
    effect.before = state_in(before, effect.name);
    effect.after = state_in(after, effect.name);
    effect.asked_for = includes(asked_for, effect.name);
    if (effect.before != effect.after) {
      effects.push_back(effect);
    }
  }
  record_intent(effects, job);
}

}  // namespace

PackageEffects::PackageEffects(Effect sample, std::function<Inventory()> inventory,
                               Strings asked_for, const Job& job)
    : m_sample(std::move(sample)),
      m_inventory(std::move(inventory)),
      m_asked_for(std::move(asked_for)),
      m_job(job),
      m_expected(m_inventory()) {}

// A reinstall ends as it began, but a kill between must be repaired like any other.
void PackageEffects::expect(const Solution& solution,
                            const std::function<std::string(const std::string&)>& origin_of) {
  Effects effects;
  for (const auto& change : solution.changes) {
    Effect effect = m_sample;
    effect.name = change.name;
    effect.before = state_in(m_expected, change.name);
    effect.after = trim(change.to + " " + change.build);
    effect.asked_for = includes(m_asked_for, change.name);
    effect.detail = effect.before.empty() ? "" : origin_of(change.name);
    m_expected[change.name] = effect.after;
    if (!effect.before.empty() || !effect.after.empty()) {
      effects.push_back(effect);
    }
  }
  record_intent(effects, m_job);
}

Inventory PackageEffects::settle() {
  Inventory now = m_inventory();
  record_packages(m_sample, m_expected, now, m_asked_for, m_job);
  std::erase_if(
      now, [&](const auto& entry) { return state_in(m_expected, entry.first) == entry.second; });
  return now;
}

void back_up_files(const std::vector<Path>& paths, const Job& job) {
  Effects effects;
  for (const auto& path : paths) {
    if (job.files.inspect(path).type == FileType::regular) {
      effects.push_back(effect_on(path, k_missing_digest, job));
    }
  }
  record_intent(effects, job);
}

}  // namespace provision
