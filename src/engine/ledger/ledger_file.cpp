// Reads and writes the ledger's file.

#include <fmt/core.h>

#include <functional>

#include "engine/ledger/ledger.hpp"
#include "engine/run/record_json.hpp"
#include "engine/state_folder.hpp"
#include "engine/step.hpp"
#include "host/files.hpp"

namespace provision {
namespace {

// Consecutive effects of one step share one description of that step.
class Groups {
 public:
  Json& add(const Effect& effect) {
    if (effect.origin != m_last) {
      m_last = effect.origin;
      json.push_back(json_of(*effect.origin));
    }
    json.back()["effects"].push_back(json_of(effect));
    return json.back()["effects"].back();
  }

  Json json = Json::array();

 private:
  std::shared_ptr<const Origin> m_last;
};

void read_groups(const ParsedJson& groups,
                 const std::function<void(Effect, const ParsedJson&)>& take) {
  for (const auto& group : groups) {
    const auto origin = origin_of(group);
    for (const auto& effect : group.at("effects")) {
      take(effect_of(effect, origin), effect);
    }
  }
}

Path spare_file(const StateFolder& state) {
  return state.runs_folder() / "pruned.json";
}

}  // namespace

Ledger parse_ledger(const Path& file, std::string_view text) {
  const ParsedJson json = parse_record(text);
  try {
    require_known_format(json, file);
    const ParsedJson& unfinished = json.at("unfinished");
    Ledger ledger{json.at("through"),
                  {unfinished.at("run"), unfinished.at("command"), unfinished.at("recipe")}};
    read_groups(json.at("holdings"), [&](Effect effect, const ParsedJson& record) {
      ledger.holdings.push_back({std::move(effect)});
      for (const auto& owner : record.at("owners")) {
        ledger.holdings.back().owners.push_back({owner.at(0), owner.at(1), owner.at(2)});
      }
      for (const auto& reading : record.value("named_by", ParsedJson::array())) {
        ledger.holdings.back().named_by.push_back({reading.at(0), reading.at(1)});
      }
    });
    read_groups(json.at("loose"), [&](Effect effect, const ParsedJson& /*record*/) {
      ledger.unfinished_effects.push_back(std::move(effect));
    });
    for (const auto& each : json.value("journal_lines", ParsedJson::array())) {
      ledger.journal_lines[each.at(0).get<RunNumber>()] = each.at(1).get<size_t>();
    }
    for (const auto& each : json.value("recipe_files", ParsedJson::array())) {
      ledger.recipe_files[unescaped(each.at(0))] = Path(unescaped(each.at(1)));
    }
    return ledger;
  } catch (const ParsedJson::exception& error) {
    throw Error(error.what());
  }
}

std::string text_of(const Ledger& ledger) {
  Groups holdings;
  for (const auto& holding : ledger.holdings) {
    Json& record = holdings.add(holding.effect);
    for (const auto& reading : holding.named_by) {
      record["named_by"].push_back(Json::array({reading.choices, reading.text}));
    }
    Json& owners = record["owners"] = Json::array();
    for (const auto& owner : holding.owners) {
      owners.push_back(Json::array({owner.recipe, owner.since, owner.until}));
    }
  }
  Groups unfinished_effects;
  for (const auto& effect : ledger.unfinished_effects) {
    unfinished_effects.add(effect);
  }
  const RunHeader& run = ledger.unfinished;
  Json json{{"format_version", k_state_format},
            {"through", ledger.through},
            {"unfinished", {{"run", run.number}, {"command", run.command}, {"recipe", run.recipe}}},
            {"holdings", std::move(holdings.json)},
            {"loose", std::move(unfinished_effects.json)}};
  for (const auto& [number, lines] : ledger.journal_lines) {
    json["journal_lines"].push_back(Json::array({number, lines}));
  }
  for (const auto& [recipe, file] : ledger.recipe_files) {
    json["recipe_files"].push_back(Json::array({escaped(recipe), escaped(file.str())}));
  }
  return line_of(json);
}

std::vector<Run> checked_runs(const StateFolder& state, const Ledger& ledger) {
  std::vector<Run> runs = read_runs(state);
  for (auto& run : runs) {
    const auto known = ledger.journal_lines.find(run.number);
    if (run.damage.empty() && known != ledger.journal_lines.end() && run.lines < known->second) {
      run.damage = fmt::format("it has {} of its {} lines", run.lines, known->second);
    }
  }
  return runs;
}

bool LedgerFile::read(const Path& file) {
  const auto text = m_state.disk().read(file);
  try {
    ledger = text ? parse_ledger(file, *text) : Ledger{};
    return text.has_value();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    warnings.push_back(fmt::format("{} is damaged ({}), so the journals stand in for it",
                                   file.str(), error.what()));
    is_changed = true;
    return false;
  }
}

LedgerFile::LedgerFile(const StateFolder& state) : m_state(state) {
  const bool is_made_again = !read(state.ledger_file());
  if (is_made_again && read(spare_file(state))) {
    is_changed = true;
  }
  std::vector<Run> runs = read_runs(m_state, ledger.through);
  if (is_made_again && !runs.empty() && runs.front().number > ledger.through + 1) {
    warnings.push_back(
        fmt::format("what was done before run {} is no longer on record", runs.front().number));
  }
  for (const auto& run : runs) {
    if (!run.damage.empty() && run.lines > 0) {
      warnings.push_back(fmt::format("part of what run {} did is no longer on record", run.number));
    }
  }
  is_changed = is_changed || !runs.empty();
  // Each run repairs what the one before it left, so only the last can have left anything.
  auto end = runs.end();
  while (end != runs.begin() && std::prev(end)->command == k_repair) {
    --end;
  }
  if (is_made_again && end != runs.begin()) {
    ledger.add({runs.begin(), std::prev(end)});
    ledger.unfinished_effects.clear();
    runs.erase(runs.begin(), std::prev(end));
  }
  ledger.add(runs);
}

void LedgerFile::catch_up() {
  const std::vector<Run> runs = read_runs(m_state, ledger.through);
  ledger.add(runs);
  is_changed = is_changed || !runs.empty();
}

void LedgerFile::save_with_spare() {
  write_state_file(spare_file(m_state), text_of(ledger), writable_disk(m_state.machine()));
  is_changed = true;
  save();
}

void LedgerFile::save() {
  if (is_changed) {
    writable_disk(m_state.machine())
        .write(m_state.ledger_file(), text_of(ledger), {k_private_file_mode});
    is_changed = false;
  }
}

}  // namespace provision
