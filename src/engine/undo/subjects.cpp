// These subjects say how the things that the engine's own operations change are owned and undone.

#include "engine/ledger/ownership.hpp"
#include "engine/subject.hpp"
#include "engine/undo/parts.hpp"
#include "engine/windows_variables.hpp"
#include "util/secrets.hpp"
#include "util/windows_names.hpp"

namespace provision {

namespace {

std::vector<ChangedPath> paths_in(const Effects& effects) {
  std::map<Path, ChangedPath> by_place;
  for (const auto& effect : effects) {
    ChangedPath& path = by_place[effect.place];
    path.place = effect.place;
    if (effect.subject == subjects::k_path) {
      path.whole = effect;
    } else if (!path.whole || path.whole->in_part) {  // A later block is in no backup of the whole.
      path.blocks.push_back(effect);
    }
  }
  std::vector<ChangedPath> paths;
  paths.reserve(by_place.size());
  for (auto& entry : by_place) {
    paths.push_back(std::move(entry.second));
  }
  return paths;
}

// The step's own title names its packages, if it changed any, so its files need another title.
std::unique_ptr<Goal> files_inverse(const Effects& group, const Reversal& reversal) {
  const Origin& origin = *group.front().origin;
  auto goal = paths_reversal(paths_in(group), origin, reversal.manner);
  if (!origin.takes_back && std::ranges::any_of(reversal.effects, [&](const Effect& effect) {
        return effect.origin->id == origin.id && (is_package(effect) || is_environment(effect));
      })) {
    goal->outline.title = "files beside " + origin.title;
  }
  return goal;
}

class PathSubject final : public Subject {
 public:
  PathSubject() : Subject("path", {}) {}

  // A file that only got blocks is not the recipe's, unless it was made for them.
  [[nodiscard]] bool is_made_by(const Effect& effect) const override {
    return effect.after != k_missing_digest &&
           (!effect.in_part || effect.before == k_missing_digest);
  }
  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return wanted.has_place(effect.place);
  }
  void extend(Effect& effect, const Effect& later) const override { effect.detail = later.detail; }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    return files_inverse(group, context.reversal);
  }
};

class BlockSubject final : public Subject {
 public:
  BlockSubject() : Subject("block", {.is_named_freely = true}) {}

  [[nodiscard]] bool is_made_by(const Effect& /*effect*/) const override { return true; }
  // A block lives on in the backup of a file that is written whole, and must go with that.
  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return wanted.asks_for(effect) ||
           wanted.asks_for({.subject = subjects::k_path, .place = effect.place});
  }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    return files_inverse(group, context.reversal);
  }
};

// This is a variable in Windows's registry, or one folder in such a variable.
class RegistrySubject final : public Subject {
 public:
  explicit RegistrySubject(std::string_view its_name) : Subject(its_name, {.ignores_case = true}) {}

  [[nodiscard]] bool is_made_by(const Effect& effect) const override {
    return this == subjects::k_variable ? !effect.in_part : effect.before.empty();
  }
  [[nodiscard]] std::string undo_group(const Effect& effect) const override {
    return "variables " + effect.name.substr(0, effect.name.find(' '));
  }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& /*context*/) const override {
    return variables_reversal(group);
  }
};

class LossSubject final : public Subject {
 public:
  LossSubject() : Subject("loss", {.is_named_freely = true}) {}

  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    context.result.warnings.push_back("cannot take back: " + group.front().detail);
    return nullptr;
  }
};

class WorkplaceSubject final : public Subject {
 public:
  WorkplaceSubject() : Subject("workplace", {}) {}

  [[nodiscard]] bool is_made_by(const Effect& /*effect*/) const override { return false; }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& /*group*/,
                                              UndoContext& /*context*/) const override {
    return nullptr;
  }
};

const PathSubject k_path_subject;
const BlockSubject k_block_subject;
const RegistrySubject k_variable_subject("variable");
const RegistrySubject k_list_entry_subject("list_entry");
const LossSubject k_loss_subject;
const WorkplaceSubject k_workplace_subject;

}  // namespace

const Subject* const subjects::k_path = &k_path_subject;
const Subject* const subjects::k_block = &k_block_subject;
const Subject* const subjects::k_variable = &k_variable_subject;
const Subject* const subjects::k_list_entry = &k_list_entry_subject;
const Subject* const subjects::k_loss = &k_loss_subject;
const Subject* const subjects::k_workplace = &k_workplace_subject;

// Takes back changes to Windows's environment variables.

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
