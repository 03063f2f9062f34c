#include "packages/conda/history.hpp"

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "packages/conda/solver.hpp"

namespace provision {
namespace {

constexpr std::string_view k_update_specs = "# update specs:";
constexpr std::string_view k_remove_specs = "# remove specs:";
// conda writes this when it has had to loosen a pin.
constexpr std::string_view k_neutered_specs = "# neutered specs:";
constexpr std::string_view k_settled = "# provision has put the recipe's specs in this entry";

// conda writes a list as Python does, and mamba as JSON.
Strings quoted_words(std::string_view line) {
  Strings words;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quote == 0 && (line[i] == '"' || line[i] == '\'')) {
      quote = line[i];
      words.emplace_back();
    } else if (line[i] == quote) {
      quote = 0;
    } else if (quote != 0) {
      i += line[i] == '\\' && i + 1 < line.size() ? 1 : 0;
      words.back() += line[i];
    }
  }
  return words;
}

std::string without_channel(const std::string& spec) {
  const size_t end = spec.rfind("::");
  return end == std::string::npos ? spec : spec.substr(end + 2);
}

std::string name_in_history(const std::string& spec) {
  return to_lower(name_in_dependency(without_channel(spec)));
}

struct HistoryEntry {
  Strings lines;
  Strings specs;  // The entry asks for these.
  bool is_ours = false;
  bool is_settled = false;

  [[nodiscard]] bool holds_pins() const { return is_ours && !is_settled && !specs.empty(); }
};

std::vector<HistoryEntry> entries_of(std::string_view history) {
  std::vector<HistoryEntry> entries;
  for (const auto& line : split_lines(history)) {
    if (entries.empty() || line.starts_with("==>")) {
      entries.emplace_back();
    }
    HistoryEntry& entry = entries.back();
    entry.lines.push_back(line);
    if (line.starts_with("# cmd:")) {
      entry.is_ours =
          contains(line, k_package_list) || contains(line, " remove --yes --force --prefix ");
    } else if (line.starts_with(k_update_specs)) {
      entry.specs = quoted_words(line);
    }
    entry.is_settled = entry.is_settled || line == k_settled;
  }
  return entries;
}

// A package that nothing needs would be pruned once its spec is gone, so it is noted in `orphans`.
void release_pins(HistoryEntry& entry, const CondaRecords& records, const host::FileView& files,
                  std::set<std::string>& orphans) {
  std::set<std::string> needed{"pip"};
  for (const auto& [name, record] : records) {
    const Strings names = conda_dependencies(files, record);
    needed.insert(names.begin(), names.end());
  }
  for (const auto& spec : std::exchange(entry.specs, {})) {
    if (!needed.contains(name_in_history(spec))) {
      orphans.insert(name_in_history(spec));
    }
  }
}

// A name's last spec is the one that counts, so dropping an undone one brings back the one before.
void drop_unmet_specs(std::vector<HistoryEntry>& entries, const CondaRecords& records,
                      std::set<std::string>& orphans) {
  std::set<std::string> asked_for;
  for (size_t i = entries.size(); i-- > 0;) {
    HistoryEntry& entry = entries[i];
    std::erase_if(entry.specs, [&](const std::string& spec) {
      const std::string name = name_in_history(spec);
      const auto record = records.find(name);
      const bool stays =
          !entry.is_ours || asked_for.contains(name) ||
          (record != records.end() && conda_spec_accepts(without_channel(spec), record->second));
      (stays ? asked_for : orphans).insert(name);
      return !stays;
    });
  }
  std::erase_if(orphans, [&](const std::string& name) {
    return asked_for.contains(name) || !records.contains(name);
  });
}

std::string text_of_entry(HistoryEntry entry, const CondaRecords& records) {
  if (entry.is_ours) {
    // A package that is removed in order to be replaced is still asked for.
    const auto is_installed = [&](const std::string& spec) {
      return records.contains(name_in_history(spec));
    };
    std::erase_if(entry.lines, [&](const std::string& line) {
      return line.starts_with(k_update_specs) || line == k_settled ||
             line.starts_with(k_neutered_specs) ||
             (line.starts_with(k_remove_specs) &&
              std::ranges::all_of(quoted_words(line), is_installed));
    });
    if (!entry.specs.empty()) {
      entry.lines.push_back(std::string(k_update_specs) + " " +
                            nlohmann::json(entry.specs)
                                .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
      entry.lines.emplace_back(k_settled);
    }
  }
  return join(entry.lines, "\n") + "\n";
}

}  // namespace

bool has_others_entries(std::string_view history) {
  return std::ranges::any_of(entries_of(history), [](const HistoryEntry& entry) {
    return !entry.is_ours && std::ranges::any_of(entry.lines, [](const std::string& line) {
      return line.starts_with("# cmd:");
    });
  });
}

Strings held_by_history(std::string_view history) {
  std::set<std::string> names;
  for (const auto& entry : entries_of(history)) {
    for (const auto& spec : entry.specs) {
      if (entry.holds_pins()) {
        names.insert(name_in_history(spec));
      } else {
        names.erase(name_in_history(spec));
      }
    }
  }
  return {names.begin(), names.end()};
}

std::string settled_history(std::string_view history, const Strings& specs,
                            const CondaRecords& records, const host::FileView& files) {
  std::vector<HistoryEntry> entries = entries_of(history);
  HistoryEntry* last = nullptr;
  for (auto& entry : entries) {
    last = entry.is_ours ? &entry : last;
  }
  std::set<std::string> orphans;
  for (auto& entry : entries) {
    if (&entry == last && !specs.empty()) {
      entry.specs = specs;
    } else if (entry.holds_pins()) {
      release_pins(entry, records, files, orphans);
    }
  }
  drop_unmet_specs(entries, records, orphans);
  if (last != nullptr) {
    last->specs.insert(last->specs.end(), orphans.begin(), orphans.end());
  }
  std::string text;
  for (const auto& entry : entries) {
    text += text_of_entry(entry, records);
  }
  return text;
}

}  // namespace provision
