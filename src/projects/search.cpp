#include "projects/search.hpp"

#include <fmt/core.h>

#include "import/completion.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/tied_builds.hpp"
#include "packages/python/environment.hpp"
#include "packages/uv/program.hpp"
#include "packages/uv/venv.hpp"
#include "projects/pins.hpp"
#include "stack/releases.hpp"

namespace provision::projects {

namespace {

// A solver needs a release. This one stands for the last of a series.
constexpr const char* k_last_release = ".99";

bool is_allowed(const Needs& needs, const std::string& release) {
  return std::ranges::all_of(needs.python_ranges, [&](const std::string& range) {
    return draft::allows_python(range, release);
  });
}

std::string name_of_python(const std::string& release) {
  return release.ends_with(k_last_release) ? stack::first_numbers(release, 2) : release;
}

// Returns the releases that the project allows, the best first. `first` are those at hand.
Strings pythons_for(const Needs& needs, const Strings& first, const stack::Catalog& catalog,
                    const std::string& supported) {
  Strings all = first;
  if (const std::string series = stack::first_numbers(needs.implied_python, 2); !series.empty()) {
    std::erase_if(all,
                  [&](const std::string& release) { return !stack::is_within(release, series); });
    all.push_back(series + k_last_release);
    append(all, first);
  }
  for (const auto& release : stack::releases_in(catalog.rows("python"))) {
    all.push_back(release.version + k_last_release);
  }
  for (const auto& range : needs.python_ranges) {
    for (const auto& bound : split(range, ',')) {
      all.push_back(stack::leading_version(
          bound.substr(std::min(bound.find_first_of("0123456789"), bound.size()))));
    }
  }
  Strings pythons;
  std::set<std::string> series;
  for (const auto& release : all) {
    if (split(release, '.').size() == 3 && stack::is_in_range(release, supported) &&
        is_allowed(needs, release) && series.insert(stack::first_numbers(release, 2)).second) {
      pythons.push_back(release);
    }
  }
  if (pythons.empty()) {
    throw Error(fmt::format("{} needs Python {}, and uv supports {}", needs.project.title(),
                            join(needs.python_ranges, " and "), supported),
                needs.python_ranges.size() > 1
                    ? "make those agree; .python-version is one of them, if there is one"
                    : "`provision import` makes a recipe with a conda environment, which can have "
                      "any Python");
  }
  return pythons;
}

struct Attempt {
  std::string python;
  Selected selected;
  Steering steering;
  std::string note;
};

class Search {
 public:
  explicit Search(const SearchInput& input)
      : m_in(input), m_needs(input.needs), m_project(input.needs.project) {
    const auto venv = input.is_afresh
                          ? std::nullopt
                          : read_venv(input.site.files(), prefix_of(input.site.python()));
    m_present = venv && venv->starts ? stack::leading_version(venv->version) : "";
    m_is_users = venv && !venv->is_ours();
    m_pythons = pythons_for(
        m_needs, {m_present, input.solver.system_python()}, input.catalog,
        uv_release(input.services.machine.facts.arch, input.catalog.rows("uv")).pythons);
  }

  [[nodiscard]] const std::string& first_python() const { return m_pythons.front(); }

  Solved from_lock(const Pylock& lock) {
    std::optional<Attempt> best;
    Strings missing;
    for (const auto& python : m_pythons) {
      if (!lock.requires_python.empty() && !draft::allows_python(lock.requires_python, python)) {
        continue;
      }
      Attempt attempt{python, select_packages(lock, true, python, m_needs, m_in.services)};
      if (!attempt.selected.missing.empty()) {
        missing.push_back(fmt::format("Python {} lacks {}", name_of_python(python),
                                      first_names(attempt.selected.missing)));
      } else if (is_settled(best, std::move(attempt))) {
        break;
      }
    }
    if (!best) {
      throw Error(
          Problem{fmt::format("{} has no files for this machine, with any Python that it allows",
                              m_project.title()),
                  "lock the project for Linux on " + m_in.services.machine.facts.arch,
                  {},
                  missing});
    }
    if (!m_in.fit.fits(best->selected.packages)) {
      throw m_in.fit.refusal(best->selected.packages, best->python, m_project);
    }
    return solved_of(*best);
  }

  Solved from_requirements() {
    std::optional<Attempt> best;
    for (const auto& python : m_pythons) {
      if (best && !includes(m_with_wheels, stack::first_numbers(python, 2))) {
        continue;
      }
      if (auto attempt = try_python(python); attempt && is_settled(best, std::move(*attempt))) {
        break;
      }
      if (m_is_final && !best) {
        break;
      }
    }
    if (!best) {
      throw failure();
    }
    return solved_of(*best);
  }

 private:
  // Returns whether no other Python could be better. The user's environment stays if it can serve.
  bool is_settled(std::optional<Attempt>& best, Attempt attempt) const {
    const bool is_enough =
        attempt.selected.built.empty() || (m_is_users && attempt.python == m_present);
    if (!best || attempt.selected.built.size() < best->selected.built.size()) {
      best = std::move(attempt);
    }
    return is_enough;
  }

  Attempt compile(const std::string& python, const Steering& steering) {
    m_lock = m_in.solver.compile(python, steering);
    return {python, select_packages(m_lock, false, python, m_needs, m_in.services), steering};
  }

  // Where the project insists on such a pair, the inspection has the last word.
  Attempt solve(const std::string& python, Steering steering) {
    Attempt attempt = compile(python, steering);
    const Strings pairings = m_in.fit.pairings(attempt.selected.packages);
    if (pairings.empty() || m_project.is_binding()) {
      return attempt;
    }
    append(steering.constraints, pairings);
    try {
      return compile(python, steering);
    } catch (const Unsolvable&) {
      return attempt;
    }
  }

  // A failure only rules out this way. An index that cannot be reached is not asked again.
  std::optional<Attempt> try_steering(const std::string& python, const Steering& steering) {
    if (!steering.index.empty() && !m_unreached.empty()) {
      return std::nullopt;
    }
    try {
      Attempt attempt = solve(python, steering);
      return m_in.fit.fits(attempt.selected.packages) ? std::optional(attempt) : std::nullopt;
    } catch (const ConsentNeeded&) {
      throw;
    } catch (const Unsolvable&) {
      add_once(m_dead_ends,
               fmt::format("uv finds no solution with {}{}", steering.constraints.front(),
                           steering.index.empty() ? "" : " from " + steering.index));
      return std::nullopt;
    } catch (const Error&) {
      if (steering.index.empty()) {
        throw;
      }
      m_unreached = steering.index + " cannot be reached";
      return std::nullopt;
    }
  }

  std::optional<Attempt> fitting(const std::string& python) {
    const bool keeps =
        !m_in.is_afresh && !m_project.is_binding() && !includes(m_in.upgrades, k_torch);
    if (const auto kept =
            keeps ? m_in.fit.steering_to(m_in.site.version_of(k_torch)) : std::nullopt) {
      if (auto attempt = try_steering(python, *kept)) {
        return attempt;
      }
    }
    Attempt first = solve(python, {});
    const Pins& pins = first.selected.packages;
    if (m_in.fit.fits(pins)) {
      return first;
    }
    const auto steerings = m_in.fit.steerings(pins, python);
    for (const auto& steering : m_project.is_binding() ? std::vector<Steering>{} : steerings) {
      if (auto attempt = try_steering(python, steering)) {
        attempt->note =
            fmt::format("takes torch {}, since {} does not suit{}",
                        version_in(attempt->selected.packages, k_torch), version_in(pins, k_torch),
                        m_unreached.empty() ? "" : "; " + m_unreached);
        return attempt;
      }
    }
    // Only an older Python may have an older build that fits.
    m_is_final = m_project.is_binding() || !steerings.empty() || version_in(pins, k_torch).empty();
    if (!m_misfit || m_is_final) {
      m_misfit = m_in.fit.refusal(pins, python, m_project).problems().front();
    }
    return std::nullopt;
  }

  std::optional<Attempt> try_python(const std::string& python) {
    std::optional<Attempt> attempt;
    try {
      attempt = fitting(python);
    } catch (const Unsolvable& error) {
      m_unsolvable = m_unsolvable.value_or(error.problems().front());
      m_tried.push_back(stack::first_numbers(python, 2));
    }
    for (const auto& entry : attempt ? m_lock.packages : Pylock{}.packages) {
      if (entry.wheels.empty() && !entry.direct) {
        const auto [known, is_new] = m_wheels.try_emplace(entry.name + " " + entry.version);
        known->second = is_new ? m_in.solver.pythons_with_wheels(entry) : known->second;
        append(m_with_wheels, known->second);
        append(attempt->selected.built, known->second.empty() ? Strings{} : Strings{entry.name});
      }
    }
    return attempt;
  }

  [[nodiscard]] Error failure() const {
    Problem problem = m_misfit ? *m_misfit : m_unsolvable.value_or(Problem{});
    append(problem.details, m_misfit ? m_dead_ends : Strings{});
    if (!m_unreached.empty()) {
      problem.details.push_back(m_unreached);
    }
    if (!m_misfit && m_tried.size() > 1) {
      problem.details.push_back(fmt::format("that is for Python {}; {} fail too", m_tried.front(),
                                            join({m_tried.begin() + 1, m_tried.end()}, ", ")));
      problem.hint +=
          "; if it needs an older Python, `provision import` makes a recipe with conda's";
    }
    return Error(problem);
  }

  // Compiled extensions need Python.h, which a distribution keeps in a package of its own.
  [[nodiscard]] bool lacks_headers(const Attempt& attempt) const {
    const Pins& pins = attempt.selected.packages;
    const bool compiles =
        !attempt.selected.built.empty() ||
        (!version_in(pins, k_torch).empty() &&
         std::ranges::any_of(pins, [](const PinnedPackage& pin) {
           return is_source_build(pin.source) && !includes(pin.source.direct, "--editable");
         }));
    return compiles &&
           !m_in.site.files()
                .inspect(Path("/usr/include/python" + stack::first_numbers(attempt.python, 2)) /
                         "Python.h")
                .exists();
  }

  [[nodiscard]] Solved solved_of(const Attempt& attempt) const {
    const std::string series = stack::first_numbers(attempt.python, 2);
    const std::string system = m_in.solver.system_python();
    const bool is_at_hand = attempt.python == m_present || attempt.python == system;
    Solved solved{is_at_hand ? series : name_of_python(attempt.python)};
    if (attempt.python != m_present &&
        (stack::is_within(system, series) ? attempt.python != system || lacks_headers(attempt)
                                          : stack::is_within(m_present, series))) {
      solved.interpreter = "conda";
    }
    solved.pins.packages = attempt.selected.packages;
    solved.pins.guessed = m_in.solver.guessed();
    solved.pins.indexes.extra_indexes =
        attempt.steering.index.empty() ? Strings{} : Strings{attempt.steering.index};
    solved.pins.notes = attempt.note.empty() ? Strings{} : Strings{attempt.note};
    return solved;
  }

  const SearchInput& m_in;
  const Needs& m_needs;
  const ProjectFile& m_project;
  std::string m_present;  // This is the release that the environment has now.
  bool m_is_users = false;
  Strings m_pythons;
  Pylock m_lock;  // This is uv's last answer.
  std::map<std::string, Strings> m_wheels;
  Strings m_with_wheels;  // These series have a wheel of something that would have to be built.
  std::optional<Problem> m_unsolvable;
  Strings m_tried;
  std::optional<Problem> m_misfit;
  Strings m_dead_ends;
  bool m_is_final = false;
  std::string m_unreached;
};

}  // namespace

Solved search(const SearchInput& input, const Pylock* pylock, std::string& new_lock) {
  Search search(input);
  if (pylock != nullptr) {
    return search.from_lock(*pylock);
  }
  if (input.needs.project.format == Format::uv_lock) {
    return search.from_lock(
        input.solver.export_lock(search.first_python(), input.upgrades, new_lock));
  }
  return search.from_requirements();
}

std::string likely_python(const Needs& needs, const std::string& system,
                          const stack::Catalog& catalog, const std::string& supported,
                          const std::function<bool(const std::string&)>& suits) {
  const Strings pythons =
      pythons_for(needs, {split(system, '.').size() == 2 ? system + k_last_release : system},
                  catalog, supported);
  const auto found = std::ranges::find_if(
      pythons, [&](const std::string& each) { return suits(name_of_python(each)); });
  return name_of_python(found == pythons.end() ? pythons.front() : *found);
}

}  // namespace provision::projects
