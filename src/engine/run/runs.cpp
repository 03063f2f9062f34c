#include "engine/run/runs.hpp"

#include <fmt/core.h>

#include "engine/run/record_json.hpp"
#include "engine/step.hpp"
#include "host/files.hpp"

namespace provision {
namespace {

// This maps each worker to the index of its latest step.
using Latest = std::map<int, size_t>;

void read_line(Run& run, Latest& latest, const ParsedJson& line) {
  const std::string event = line.at("event");
  const int worker = line.value("lane", 0);
  const auto step = [&]() -> PastStep& {
    if (!latest.contains(worker)) {
      throw Error("no step has begun");
    }
    return run.steps[latest[worker]];
  };
  if (event == "begin") {
    run.steps.push_back({origin_of(line), line.at("action")});
    latest[worker] = run.steps.size() - 1;
  } else if (event == "effect") {
    step().effects.push_back(effect_of(line, step().origin));
  } else if (event == "end") {
    line.at("status").get_to(step().status);
  } else if (event == "finish") {
    line.at("outcome").get_to(run.outcome);
  } else {
    throw Error("an unknown event");
  }
}

void read_header(Run& run, const ParsedJson& line, const Path& file) {
  require_known_format(line, file);
  line.at("command").get_to(run.command);
  line.at("recipe").get_to(run.recipe);
  line.at("time").get_to(run.time);
  line.at("continues").get_to(run.continues);
  line.at("undoes").get_to(run.undoes);
}

// Undoing an undo brings the runs that it took back into force again.
void mark_undone(std::vector<Run>& runs) {
  for (auto undo = runs.rbegin(); undo != runs.rend(); ++undo) {
    for (auto& run : runs) {
      if (undo->is_complete() && undo->undone_by == 0 && includes(undo->undoes, run.number)) {
        run.undone_by = undo->number;
      }
    }
  }
}

const Run& last_in_force(const std::vector<Run>& runs) {
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    if (run->command == k_repair || run->undone_by != 0) {
      continue;
    }
    if (run->undoes.empty()) {
      return *run;
    }
    if (!run->is_complete() && run_numbered(runs, run->undoes.back()).undone_by == 0) {
      return run_numbered(runs, run->undoes.back());
    }
  }
  throw Error(runs.empty() ? "there is no run to undo" : "every run has been undone",
              "`provision history` lists them; give the --root, --user and sudo that apply had");
}

}  // namespace

Path run_folder(const StateFolder& state, RunNumber number) {
  return state.runs_folder() / std::to_string(number);
}

Path journal_file(const StateFolder& state, RunNumber number) {
  return run_folder(state, number) / "journal.jsonl";
}

Run parse_journal(const Path& file, std::string_view text) {
  Run run;
  Latest latest;
  // A line that was cut short recorded a change that never began.
  const Strings lines = split_lines(text.substr(0, text.rfind('\n') + 1));
  run.lines = lines.size();
  run.damage = lines.empty() ? "it is empty" : "";
  for (size_t i = 0; i < lines.size() && run.damage.empty(); ++i) {
    try {
      const ParsedJson line = parse_record(lines[i]);
      i == 0 ? read_header(run, line, file) : read_line(run, latest, line);
    } catch (const NewerFormat&) {
      throw;
    } catch (const Error& error) {
      run.damage = fmt::format("line {}: {}", i + 1, error.what());
    } catch (const ParsedJson::exception& error) {
      run.damage = fmt::format("line {}: {}", i + 1, error.what());
    }
  }
  for (auto& step : run.steps) {
    for (auto& effect : step.effects) {
      effect.pending = step.status == "done" ? std::nullopt : std::optional(effect.before);
    }
  }
  return run;
}

std::vector<Run> read_runs(const StateFolder& state, RunNumber after) {
  const host::FileView& files = state.disk();
  std::vector<Run> runs;
  for (const auto& name : files.list(state.runs_folder())) {
    const RunNumber number = parse_number(name).value_or(0);
    if (const auto text = number > after ? files.read(journal_file(state, number)) : std::nullopt) {
      runs.push_back(parse_journal(journal_file(state, number), *text));
      runs.back().number = number;
    }
  }
  std::ranges::sort(runs, {}, &Run::number);
  mark_undone(runs);
  return runs;
}

void record_failed_verification(const StateFolder& state, RunNumber number) {
  const host::Files& files = writable_disk(state.machine());
  const Path file = journal_file(state, number);
  const auto finish = [](const char* outcome) {
    return line_of({{"event", "finish"}, {"outcome", outcome}});
  };
  std::string text = files.read(file).value_or("");
  if (text.ends_with(finish("changed"))) {
    text.resize(text.size() - finish("changed").size());
    files.write(file, text + finish(k_verification_failed), {k_private_file_mode});
  }
}

const Run& run_numbered(const std::vector<Run>& runs, RunNumber number) {
  const auto found = std::ranges::find(runs, number, &Run::number);
  if (found == runs.end()) {
    throw Error(fmt::format("there is no record of run {}", number),
                "`provision history` lists the runs that are kept");
  }
  return *found;
}

std::vector<Run> runs_to_undo(const std::vector<Run>& runs, std::optional<RunNumber> number) {
  std::vector<Run> chain{number ? run_numbered(runs, *number) : last_in_force(runs)};
  if (const Run& run = chain.front(); run.undone_by != 0) {
    throw Error(fmt::format("run {} has been undone, by run {}", run.number, run.undone_by),
                fmt::format("`provision undo {}` brings it back", run.undone_by));
  }
  if (chain.front().command == k_repair) {
    throw Error(fmt::format("run {} only repaired what another had left", chain.front().number),
                "undo that one");
  }
  for (size_t i = runs.size(); i-- > 0;) {
    if (runs[i].number == chain.front().continues && runs[i].undone_by == 0) {
      chain.insert(chain.begin(), runs[i]);
    }
  }
  for (const auto& run : chain) {
    if (!run.damage.empty()) {
      throw Error(fmt::format("the journal of run {} is damaged: {}", run.number, run.damage),
                  "it cannot be undone; `provision remove` takes away what its recipe owns");
    }
  }
  return chain;
}

RunLock::RunLock(const StateFolder& state)
    : m_files(writable_disk(state.machine())), m_file(state.lock_file()) {
  if (m_files.inspect(m_file).exists()) {
    require();
  }
}

void RunLock::require() {
  if (m_lock) {
    return;
  }
  m_files.make_folders(m_file.parent(), {k_private_folder_mode});
  m_lock = m_files.try_lock(m_file);
  if (!m_lock) {
    throw Error("another run holds the lock: " +
                    describe(m_files.lock_holder(m_file).value_or(host::LockHolder{})),
                "run this again when it has finished");
  }
}

std::string describe(const host::LockHolder& holder) {
  if (holder.pid <= 0) {
    return "a process that is not visible from here";
  }
  return fmt::format("process {}{}", holder.pid,
                     holder.program.empty() ? "" : " (" + holder.program + ")");
}

}  // namespace provision
