#include "kinds/environment/registry_environment.hpp"

#include <fmt/core.h>

#include "engine/windows_variables.hpp"
#include "kinds/environment/variables.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

// cmd.exe ignores a longer variable (Microsoft's "Command prompt line string limitation").
constexpr size_t k_longest_for_cmd = 8191;

void describe_list(Step& step, const EditVariable& edit, const VariableLookup& lookup) {
  const std::string old = edit.before.value_or(RegistryValue{}).text;
  const auto is_there = [&](const std::string& folder) {
    return edit_path_list(old, {.remove = {folder}}, lookup) != old;
  };
  const size_t known = step.findings.size();
  const PathListEdit list = edit.list.value_or(PathListEdit{});
  for (const Strings* folders : {&list.prepend, &list.append}) {
    for (const auto& folder : *folders) {
      if (!is_there(folder)) {
        step.found(edit.before ? Action::change : Action::create,
                   fmt::format("{} lacks {}", edit.title(), folder));
      } else if (edit_path_list(old, {.append = {folder}}, lookup) != old) {
        step.found(Action::change, fmt::format("{} repeats {}", edit.title(), folder));
      }
    }
  }
  for (const auto& folder : list.remove) {
    if (is_there(folder)) {
      step.found(Action::remove, fmt::format("{} holds {}", edit.title(), folder));
    }
  }
  if (step.findings.size() == known) {
    step.found(Action::change,
               fmt::format("{} does not start with {}", edit.title(), join(list.prepend, ", ")));
  }
}

void describe(Step& step, const EditVariable& edit, const VariableLookup& lookup) {
  if (edit.before && edit.after && edit.before->text == edit.after->text) {
    step.found(Action::change, edit.title() + " is a REG_SZ, in which %VARIABLES% do not work");
  } else if (edit.list) {
    describe_list(step, edit, lookup);
  } else if (!edit.after) {
    step.found(Action::remove, edit.title() + " is set");
  } else {
    step.found(edit.before ? Action::change : Action::create,
               edit.title() + (edit.before ? " has another value" : " is not set"));
  }
}

const Step* earlier_installer(const Context& context) {
  const auto found = std::ranges::find_if(
      context.earlier, [](const Step& step) { return step.installer() != nullptr; });
  return found == context.earlier.end() ? nullptr : &*found;
}

class RegistryGoal final : public Goal {
 public:
  RegistryGoal(std::vector<EditVariable> edits, std::shared_ptr<const LeadingFolders> leading)
      : m_edits(std::move(edits)), m_leading(std::move(leading)) {}

  void plan(Step& step, Context& context) const override {
    for (EditVariable edit : m_edits) {
      const auto others = m_leading->find(variable_key(edit.hive, edit.name));
      if (edit.list && others != m_leading->end()) {
        edit.list->may_lead = others->second;
      }
      context.tools.pass_on(edit.name);
      name(edit, context);
      add(worked_out(edit, context.machine, context.projection), step, context);
    }
    if (!context.projection.command.empty()) {
      step.open_because = context.projection.command + " comes first, and may change the variables";
    }
    step.needs_root = m_edits.front().hive == Hive::machine;
    step.notes.emplace_back("open terminals and programs keep the old values until restarted");
  }

 private:
  // Every spelling of a folder is named, since another recipe may have recorded it in its own.
  static void name(const EditVariable& edit, Context& context) {
    context.named.add(subjects::k_variable, {}, effect_name(edit));
    const WindowsVariables variables(context.machine, &context.projection);
    const PathListEdit removal{.remove = edited_folders(edit)};
    Strings spellings = removal.remove;
    const auto stored = variables.stored(edit.hive, edit.name);
    for (const auto& entry : split_path_list(stored.value_or(RegistryValue{}).text)) {
      if (edit_path_list(entry, removal, variables.lookup()) != entry) {
        spellings.push_back(replace_all(entry, "\"", ""));
      }
    }
    for (const auto& each : spellings) {
      context.named.add(subjects::k_list_entry, {}, effect_name(edit) + " " + each);
    }
  }

  static void add(const EditVariable& edit, Step& step, Context& context) {
    const WindowsVariables variables(context.machine, &context.projection);
    if (edit.list && is_path_variable(edit.name) && context.depth != Depth::preview) {
      append(context.warnings, shadow_warnings(*edit.list, variables, context.files(step.user)));
    }
    if (edit.before != edit.after) {
      describe(step, edit, variables.lookup());
      warn_about_length(edit, variables, context.warnings);
    } else if (const Step* installer = earlier_installer(context)) {
      // CUDA's installer puts its own folders first, and sets CUDA_PATH.
      step.found(Action::change, cause_of(*installer) + " may change " + edit.title());
    } else {
      return;
    }
    step.operations.emplace_back(edit);
  }

  static void warn_about_length(const EditVariable& edit, const WindowsVariables& variables,
                                Strings& warnings) {
    if (const size_t length = length_of(edit, variables); length > k_longest_for_cmd) {
      warnings.push_back(
          fmt::format("{} will have {} characters, and cmd.exe ignores one with more than {}",
                      edit.name, length, k_longest_for_cmd));
    }
  }

  std::vector<EditVariable> m_edits;
  std::shared_ptr<const LeadingFolders> m_leading;
};

// A variable's `prepend` and `append` make one write.
std::vector<EditVariable> edits_of(Hive hive, const VariableChanges& changes, bool absent) {
  std::vector<EditVariable> edits;
  for (const auto& change : changes) {
    const bool is_set = change.kind == VariableChange::Kind::set;
    auto edit = std::ranges::find_if(
        edits, [&](const auto& each) { return fold_case(each.name) == fold_case(change.name); });
    if (edit == edits.end()) {
      edit = edits.insert(edit, {hive, is_path_variable(change.name) ? "Path" : change.name});
    } else if (is_set || !edit->list) {
      throw Error(change.name + " is set, and changed a second time",
                  "Windows ignores a name's case; give the whole value once");
    }
    if (is_set) {
      edit->text = absent ? std::nullopt : std::optional(change.values.front());
      continue;
    }
    PathListEdit list = edit->list.value_or(PathListEdit{});
    Strings& added = change.kind == VariableChange::Kind::prepend ? list.prepend : list.append;
    append(absent ? list.remove : added, change.values);
    edit->list = list;
  }
  return edits;
}

void stake_claims(Goal& goal, const EditVariable& edit, const Machine& machine) {
  const std::string key = variable_key(edit.hive, edit.name);
  const Claim variable{"variable", key, key};
  if (!edit.list) {
    goal.claims.push_back(variable);
    return;
  }
  goal.shared_claims.push_back(variable);
  const auto claim = [&](const std::string& folder) {
    const std::string entry = fold_case(folder) + " in " + key;
    return Claim{"list entry", entry, entry};
  };
  for (const auto& folder : edit.list->remove) {
    goal.claims.push_back(claim(folder));
  }
  const WindowsVariables variables(machine);
  for (const Strings* folders : {&edit.list->prepend, &edit.list->append}) {
    for (const auto& folder : *folders) {
      goal.shared_claims.push_back(claim(folder));
      if (const auto place = folder_of_entry(folder, variables.lookup());
          Path::is_absolute(place)) {
        goal.places.emplace_back(place);
      }
    }
  }
}

}  // namespace

std::unique_ptr<Goal> registry_goal(Hive hive, const VariableChanges& changes,
                                    const Resource& resource, Setting& setting) {
  if (changes.empty()) {
    throw Error("the registry does not record who set a variable, so this removes nothing",
                "keep the `set`, `prepend` or `append` that is to be taken back");
  }
  const std::vector<EditVariable> edits = edits_of(hive, changes, resource.is_absent());
  auto goal = std::make_unique<RegistryGoal>(edits, setting.leading_folders);
  goal->outline.title =
      fmt::format("environment {} for the {}", resource.keys["name"].text, name_of(hive));
  goal->outline.user = hive == Hive::user ? setting.machine.target_user() : setting.machine.self;
  goal->looks_again = true;
  goal->fills_folder = true;  // It waits for its folders, but does not own them.
  for (const auto& edit : edits) {
    stake_claims(*goal, edit, setting.machine);
    if (edit.list) {
      append((*setting.leading_folders)[variable_key(hive, edit.name)], edit.list->prepend);
    } else if (is_path_variable(edit.name)) {
      throw Error("`set` would take away all that Path holds", "use `prepend` or `append`");
    }
  }
  return goal;
}

}  // namespace provision
