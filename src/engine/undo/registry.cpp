// Takes back changes to Windows's environment variables.

#include "engine/undo/parts.hpp"
#include "engine/windows_variables.hpp"
#include "util/secrets.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

struct ChangedVariable {
  EditVariable edit;  // Its list edit takes the entries back.
  Strings folders;
  std::optional<Effect> whole;
};

std::map<std::string, ChangedVariable> variables_in(const Effects& effects) {
  std::map<std::string, ChangedVariable> variables;
  for (const auto& effect : effects) {
    Strings words = split(effect.name, ' ');
    words.resize(std::max<size_t>(words.size(), 2));
    ChangedVariable& variable = variables[fold_case(words[1])];
    variable.edit.hive = words[0] == name_of(Hive::user) ? Hive::user : Hive::machine;
    variable.edit.name = words[1];
    if (effect.subject == subjects::k_variable) {
      variable.whole = effect;
    }
    if (effect.subject == subjects::k_list_entry || effect.in_part) {
      variable.edit.list = variable.edit.list.value_or(PathListEdit{});
    }
    if (effect.subject == subjects::k_list_entry && variable.edit.list) {
      variable.folders.push_back(join({words.begin() + 2, words.end()}, " "));
      if (may_differ(effect)) {
        (effect.before.empty() ? variable.edit.list->remove : variable.edit.list->append)
            .push_back(variable.folders.back());
      }
    }
  }
  return variables;
}

class VariablesGoal final : public Goal {
 public:
  explicit VariablesGoal(const Effects& effects) : m_variables(variables_in(effects)) {}

  void plan(Step& step, Context& context) const override {
    for (const auto& entry : m_variables) {
      const auto wanted = edit_for(entry.second, step, context);
      if (!wanted) {
        continue;
      }
      const EditVariable edit = worked_out(*wanted, context.machine, context.projection);
      if (edit.before != edit.after) {
        const Strings added = edit.list ? edit.list->remove : Strings{};
        step.found(edit.after ? Action::change : Action::remove,
                   edit.title() + (added.empty() ? " was changed" : " has " + join(added, ", ")));
        step.needs_root = edit.hive == Hive::machine;
        step.operations.emplace_back(edit);
      }
    }
  }

 private:
  // A list comes back exactly if nothing else in it has changed, and otherwise entry by entry.
  static std::optional<EditVariable> edit_for(const ChangedVariable& variable, Step& step,
                                              Context& context) {
    EditVariable edit = variable.edit;
    if (!variable.whole) {
      return edit;
    }
    const Effect& whole = *variable.whole;
    const WindowsVariables variables(context.machine, &context.projection);
    const auto now = variables.stored(edit.hive, edit.name);
    const auto former =
        whole.before.empty() ? std::nullopt : former_text(whole.before, edit.title(), context);
    const auto rest_of = [&](const std::string& text) {
      return edit_path_list(text, {.remove = variable.folders}, variables.lookup());
    };
    if (former && (!edit.list || rest_of(*former) == rest_of(now.value_or(RegistryValue{}).text))) {
      edit.restored = RegistryValue{*former, whole.detail == RegistryValue{"", true}.type()};
    }
    if (edit.list) {
      return edit;
    }
    if (!former && !whole.before.empty()) {
      return std::nullopt;
    }
    if (now && !whole.accounts_for(state_of(now->text))) {
      note_later_change(step, edit.title());
    }
    if (whole.secret && now) {
      keep_secret(now->text);
    }
    return edit;
  }

  std::map<std::string, ChangedVariable> m_variables;
};

}  // namespace

std::unique_ptr<Goal> variables_reversal(const Effects& effects) {
  return std::make_unique<VariablesGoal>(effects);
}

}  // namespace provision
