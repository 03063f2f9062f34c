// Takes back the making and the replacing of virtual environments, and repairs a killed one.

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "engine/ledger/ownership.hpp"
#include "engine/run/intents.hpp"
#include "engine/subject.hpp"
#include "packages/python/environment.hpp"
#include "packages/uv/venv.hpp"

namespace provision {

namespace {

constexpr const char* k_move_back = "move_back";

class VenvRemoval final : public Goal {
 public:
  VenvRemoval(Effect environment, Effects inside, Manner manner)
      : m_environment(std::move(environment)), m_inside(std::move(inside)), m_manner(manner) {}

  void plan(Step& step, Context& context) const override {
    const Path& prefix = m_environment.place;
    const ProjectedView files = context.files(step.user);
    const auto venv = files.resolve(prefix) == prefix ? read_venv(files, prefix) : std::nullopt;
    if (venv && std::to_string(venv->generation) != m_environment.detail) {
      add_once(context.warnings,
               context.machine.shown(prefix) + " has been made anew since, so it stays");
    } else if (venv) {
      const Path first_prefix = m_environment.name.empty() ? prefix : Path(m_environment.name);
      step.title = "virtual environment " + context.machine.shown(prefix);
      remove_environment(m_environment, step, context, [&] {
        return m_manner == Manner::undo
                   ? users_work_in_venv(prefix, m_inside, step.user, context)
                   : users_work_in_venv(prefix, m_inside, first_prefix, step.user, context);
      });
    }
  }

 private:
  Effect m_environment;
  Effects m_inside;
  Manner m_manner;
};

void move_back(const OperationRecord& record, const Job& job) {
  const Path prefix(record.path);
  const Path aside(record.fields.at("from").front());
  if (job.files.inspect(prefix).exists()) {
    throw Error(prefix.str() + " is in the way", "move it away, and run this again");
  }
  Effects effects{{.subject = subjects::k_former_venv,
                   .place = aside,
                   .name = prefix.str(),
                   .before = Effect::k_on}};
  if (const auto venv = read_venv(job.files, aside); venv && venv->is_ours()) {
    effects.push_back({.subject = subjects::k_venv,
                       .place = prefix,
                       .after = Effect::k_on,
                       .detail = std::to_string(venv->generation)});
  }
  record_intent(effects, job);
  job.changed = true;
  job.files.rename(aside, prefix);
}

class VenvReturn final : public Goal {
 public:
  explicit VenvReturn(Effect former) : m_former(std::move(former)) {}

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    const Path& aside = m_former.place;
    const Path prefix(m_former.name);
    const std::string shown = context.machine.shown(prefix);
    step.title = "the former " + shown;
    // A run that was killed may not have moved it, and a killed undo may have moved it back.
    if (!read_venv(files, aside)) {
      if (!files.inspect(prefix).exists()) {
        context.unrecoverable.push_back(
            fmt::format("the former {} is no longer at {}", shown, context.machine.shown(aside)));
      }
      return;
    }
    if (files.inspect(prefix).exists()) {
      throw Error(fmt::format("{} is in the way of the former environment", shown),
                  "move it away, and run this again");
    }
    step.found(Action::change, "it was moved to " + context.machine.shown(aside));
    context.require_access(step, prefix.parent());
    step.commands.push_back({"mv", aside.str(), prefix.str()});
    step.operations.emplace_back(
        CustomOperation{{k_move_back, prefix.str(), {{"from", {aside.str()}}}}, move_back});
    context.projection.unknown.push_back({prefix, cause_of(step)});
  }

 private:
  Effect m_former;
};

// `uv venv` writes a few small files at the top and in bin, and in older releases two modules.
bool holds_only_uvs_files(const Path& prefix, const Path& folder, const host::FileView& files) {
  return std::ranges::all_of(files.list(folder), [&](const std::string& name) {
    if (files.inspect(folder / name).type == FileType::directory) {
      return holds_only_uvs_files(prefix, folder / name, files);
    }
    if (folder == prefix) {
      return includes(Strings{".gitignore", "CACHEDIR.TAG", "lib64", "pyvenv.cfg", k_pip_settings},
                      name) ||
             name.starts_with(host::k_temporary_prefix);
    }
    return folder == prefix / "bin"
               ? contains(name, "activate") || name.starts_with("py") || name.starts_with('.')
               : name.starts_with("_virtualenv");
  });
}

class VenvSubject final : public Subject {
 public:
  VenvSubject() : Subject("venv", {.is_environment = true}) {}

  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return wanted.has_place(effect.place);
  }

  void extend(Effect& effect, const Effect& later) const override {
    effect.detail = later.detail.empty() ? effect.detail : later.detail;
  }

  [[nodiscard]] bool exists_at(const Path& folder, const host::FileView& files) const override {
    return read_venv(files, folder).has_value();
  }

  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    const Effect& environment = *std::ranges::find(group, this, &Effect::subject);
    return environment.before.empty()
               ? std::make_unique<VenvRemoval>(environment, group, context.reversal.manner)
               : nullptr;
  }

  void repair(const Effects& effects, Step& step, Context& context) const override {
    const Effect& environment = *std::ranges::find(effects, this, &Effect::subject);
    const ProjectedView files = context.files(step.user);
    const Path& prefix = environment.place;
    if (files.resolve(prefix) != prefix || files.inspect(prefix).type != FileType::directory) {
      return;
    }
    if (environment.after.empty()) {
      finish_removal(environment, step, context);
    } else if (!environment.origin->takes_back &&
               !read_venv(files, prefix).value_or(Venv{}).is_ours() &&
               !(environment.old.exists() && files.list(prefix).empty()) &&
               holds_only_uvs_files(prefix, prefix, files)) {
      discard(prefix, "half made", step, context);
    }
  }
};

// No recipe names such an environment, so --prune and `remove` delete one that provision had made.
class FormerVenvSubject final : public Subject {
 public:
  FormerVenvSubject() : Subject("former_venv", {}) {}

  [[nodiscard]] bool is_made_by(const Effect& effect) const override {
    return effect.before.empty() && !effect.detail.empty();
  }

  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    const Effect& former = group.front();
    if (context.reversal.manner == Manner::remove) {
      return std::make_unique<VenvRemoval>(former, Effects{}, Manner::remove);
    }
    return former.before.empty() ? std::make_unique<VenvReturn>(former) : nullptr;
  }
};

const VenvSubject k_venv_subject;
const FormerVenvSubject k_former_venv_subject;

}  // namespace

const Subject* const subjects::k_venv = &k_venv_subject;
const Subject* const subjects::k_former_venv = &k_former_venv_subject;

}  // namespace provision
