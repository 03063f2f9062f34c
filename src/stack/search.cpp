#include "stack/search.hpp"

#include <map>
#include <numeric>

namespace provision::stack {
namespace {

using Possible = std::vector<const Option*>;

// One part lost these options to another part, whose best option was `partner`.
struct Loss {
  Possible options;
  const Option* partner = nullptr;
};

// A domain holds the options of one part that are still possible, and what took the others.
struct Domain {
  Possible options;
  std::vector<Loss> losses;
};

using Domains = std::vector<Domain>;

bool agrees_with_any(const Option& option, const Possible& others) {
  return std::ranges::any_of(others, [&](const Option* other) { return agree(option, *other); });
}

// A rule on versions tells more than one on sources.
Clash telling_clash(const Loss& loss) {
  std::vector<Clash> all;
  for (const Option* option : loss.options) {
    append(all, clashes(*loss.partner, *option, Strength::required));
  }
  return *std::ranges::max_element(all, {}, [](const Clash& clash) {
    return (clash.need->range ? 2 : 0) + (clash.need->from.empty() ? 1 : 0);
  });
}

// Returns why the options that would have suited one of `others` were lost. What the target lacks
// is told for each source.
std::vector<Clash> telling_clashes(const Loss& loss, const Possible& others) {
  std::map<std::string, Possible> by_source;
  for (const Option* option : loss.options) {
    if (agrees_with_any(*option, others)) {
      const Need& need = *telling_clash({{option}, loss.partner}).need;
      by_source[need.on == "target" && !need.range ? option->from : ""].push_back(option);
    }
  }
  std::vector<Clash> told;
  told.reserve(by_source.size());
  for (const auto& entry : by_source) {
    told.push_back(telling_clash({entry.second, loss.partner}));
  }
  return told;
}

// Drops the options that agree with none of `other`. Returns whether there were any.
bool narrow(Domain& domain, const Domain& other) {
  Possible lost;
  std::erase_if(domain.options, [&](const Option* option) {
    const bool alone = !agrees_with_any(*option, other.options);
    if (alone) {
      lost.push_back(option);
    }
    return alone;
  });
  if (lost.empty()) {
    return false;
  }
  domain.losses.push_back({std::move(lost), other.options.front()});
  return true;
}

size_t cost_of(const Option& one, const Option& other) {
  constexpr size_t k_advice = 100;
  size_t cost = 0;
  for (const auto& clash : clashes(one, other, Strength::preferred)) {
    const Strength strength = clash.need->strength;
    if (strength == Strength::required) {
      return SIZE_MAX;
    }
    // An option's own preferences guide later choices, and do not count against it.
    if (strength == Strength::advised || clash.owner == &other) {
      cost += strength == Strength::advised ? k_advice : 1;
    }
  }
  return cost;
}

size_t least_cost(const Option& option, const Domain& other) {
  size_t least = SIZE_MAX;
  for (size_t i = 0; i < other.options.size() && least > 0; ++i) {
    least = std::min(least, cost_of(option, *other.options[i]));
  }
  return least;
}

std::vector<const Option*> best_first(const Domains& domains, size_t part) {
  std::vector<std::tuple<size_t, size_t, size_t>> ranks;
  const auto& options = domains[part].options;
  for (size_t i = 0; i < options.size(); ++i) {
    size_t cost = 0;
    for (size_t other = 0; other < domains.size(); ++other) {
      cost += other == part ? 0 : least_cost(*options[i], domains[other]);
    }
    ranks.emplace_back(options[i]->tier, cost, i);
  }
  std::ranges::sort(ranks);
  std::vector<const Option*> sorted;
  sorted.reserve(ranks.size());
  for (const auto& rank : ranks) {
    sorted.push_back(options[std::get<2>(rank)]);
  }
  return sorted;
}

class Search {
 public:
  explicit Search(bool ranks) : m_ranks(ranks) {}

  Outcome run(const Parts& parts) {
    Domains domains(parts.size());
    for (size_t part = 0; part < parts.size(); ++part) {
      for (const auto& option : parts[part]) {
        domains[part].options.push_back(&option);
      }
    }
    std::vector<size_t> all(parts.size());
    std::iota(all.begin(), all.end(), 0);
    if (std::ranges::none_of(parts, &Options::empty) && propagate(domains, all) &&
        choose(domains, 0)) {
      m_outcome.rules.clear();
    }
    return m_outcome;
  }

 private:
  // The narrowest part goes first, so that a failure is told from what the recipe named.
  bool propagate(Domains& domains, std::vector<size_t> changed) {
    while (!changed.empty()) {
      const auto next = std::ranges::min_element(
          changed, {}, [&](size_t part) { return domains[part].options.size(); });
      const size_t source = *next;
      changed.erase(next);
      for (size_t part = 0; part < domains.size(); ++part) {
        if (part == source || !narrow(domains[part], domains[source])) {
          continue;
        }
        if (domains[part].options.empty()) {
          note_failure(domains[part], domains[source]);
          return false;
        }
        add_once(changed, part);
      }
    }
    return true;
  }

  void note_failure(const Domain& emptied, const Domain& source) {
    if (!m_ranks || !m_outcome.rules.empty()) {
      return;
    }
    const Loss& last = emptied.losses.back();
    std::vector<Clash> trail;
    for (const auto& loss : source.losses) {
      append(trail, telling_clashes(loss, last.options));
    }
    for (const auto& loss : emptied.losses) {
      append(trail, telling_clashes(loss, source.options));
    }
    trail.push_back(telling_clash(last));
    for (const auto& clash : trail) {
      const bool only_a_source = !clash.need->from.empty() && &clash != &trail.back();
      if (!only_a_source && !includes(m_outcome.rules, clash.rule())) {
        m_outcome.rules.push_back(clash.rule());
      }
    }
  }

  bool choose(const Domains& domains, size_t part) {
    if (part == domains.size()) {
      m_outcome.chosen.emplace();
      for (const auto& domain : domains) {
        m_outcome.chosen->push_back(*domain.options.front());
      }
      return true;
    }
    if (domains[part].options.size() == 1) {
      return choose(domains, part + 1);
    }
    return std::ranges::any_of(m_ranks ? best_first(domains, part) : domains[part].options,
                               [&](const Option* option) {
                                 Domains trial = domains;
                                 trial[part].options = {option};
                                 return propagate(trial, {part}) && choose(trial, part + 1);
                               });
  }

  bool m_ranks;
  Outcome m_outcome;
};

}  // namespace

Outcome search(const Parts& parts) {
  return Search(true).run(parts);
}

bool is_solvable(const Parts& parts) {
  return Search(false).run(parts).chosen.has_value();
}

}  // namespace provision::stack
