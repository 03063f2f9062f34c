// The kind `cdi` lets container engines hand out the cards by the Container Device Interface.
#include "kinds/cdi/cdi.hpp"

#include <fmt/core.h>

#include "engine/commands.hpp"
#include "kinds/cdi/settings.hpp"
#include "kinds/cdi/specification.hpp"
#include "kinds/service/unit_log.hpp"
#include "packages/system/package.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

class EngineGoal final : public Goal {
 public:
  EngineGoal(const ContainerEngine& engine, const Value& row, bool is_file_claimed)
      : m_engine(engine),
        m_packages(row["packages"].texts()),
        m_first_with_cdi(row["cdi_from"].text),
        m_first_with_default(row["default_from"].text),
        m_is_file_claimed(is_file_claimed) {
    outline.id = engine.name;
    outline.title = "CDI in " + engine.name;
    claims = {{"cdi", engine.name, "the settings for CDI in " + engine.name}};
    std::ranges::transform(m_packages, std::back_inserter(needs), package_claim);
    looks_again = true;
  }

  void plan(Step& step, Context& context) const override {
    const auto version = installed_version(m_engine, step, context);
    if (version) {
      require_cdi(*version, step, context);
    } else {
      await_engine(step, context);
    }
    if (m_engine.config == nullptr) {
      return;
    }
    const std::string text =
        read_editable(context.files(step.user), m_engine.config->path()).value_or("");
    if (m_is_file_claimed) {
      require_settings(text, context);
      return;
    }
    const bool is_edited = plan_cdi_settings(m_engine, step, context);
    const bool was_cut_short =
        context.depth != Depth::preview && context.state.is_unfinished(step.id);
    if (was_cut_short) {
      step.found(Action::change, m_engine.name + " may not have read an earlier run's change");
    }
    if (!version && is_engine_running(m_engine, step, context)) {
      add_engine_reload(m_engine, true, step, context);
    } else if (!version && has_live_systemd(context.machine)) {
      // Its package may start it before this step. It has no containers yet.
      add_reversible(step, {"systemctl", "try-restart", m_engine.name + ".service"});
    } else if (version && (is_edited || was_cut_short)) {
      const auto setting = was_cut_short ? std::nullopt : m_engine.config->enables_cdi(text);
      const bool is_on = setting.value_or(!is_before(*version, m_first_with_default));
      add_engine_reload(m_engine, !is_on && !is_before(*version, m_first_with_cdi), step, context);
    } else if (version && contains(text, "imports") && !is_before(*version, m_first_with_cdi)) {
      require_no_override(m_engine, step, context);
    }
  }

 private:
  static std::string doubt_of(const Context& context) {
    return context.projection.doubt_at(Path("/usr/bin"));
  }

  static void refuse(const std::string& fault, const std::string& hint, Step& step,
                     const Context& context) {
    step.open_because = doubt_of(context);
    if (context.depth == Depth::solve && step.is_exact()) {
      throw Error(fault, hint);
    }
    step.found(Action::change, fault);
  }

  void await_engine(Step& step, const Context& context) const {
    refuse(m_engine.name + " is not installed",
           "add a `package` that brings it, such as " + m_packages.front(), step, context);
  }

  void require_cdi(const Version& version, Step& step, Context& context) const {
    if (!is_before(version, m_first_with_cdi)) {
      return;
    }
    const std::string fault = fmt::format("{} {} has no CDI, which came in {}", m_engine.name,
                                          version.str(), m_first_with_cdi);
    if (m_engine.name == "docker") {
      context.warnings.push_back(fault + "; start containers with --runtime=nvidia");
    } else {
      refuse(fault, "install a later release, or take it out of `engines`", step, context);
    }
  }

  // Two resources that both wrote the file would undo each other's work.
  void require_settings(const std::string& text, const Context& context) const {
    if (context.depth == Depth::solve && m_engine.config->enables_cdi(text) != true) {
      throw Error(fmt::format("the recipe writes {}, and that does not enable CDI",
                              m_engine.config->path().str()),
                  m_engine.name == "docker"
                      ? R"(add "features": {"cdi": true} to it)"
                      : "add `enable_cdi = true` to the CRI plugin's table in it");
    }
  }

  const ContainerEngine& m_engine;
  Strings m_packages;
  std::string m_first_with_cdi;
  std::string m_first_with_default;
  bool m_is_file_claimed;
};

Goals cdi_goals(const Resource& resource, Setting& setting) {
  Goals goals;
  Strings names;
  for (const auto& name : resource.keys["engines"].texts()) {
    add_once(names, name);
  }
  const auto rows = setting.catalog("container_engines");
  for (const auto& name : names) {
    const ContainerEngine& engine = container_engine(name);
    const bool is_claimed =
        engine.config != nullptr && setting.claimed.contains(file_claim(engine.config->path()));
    goals.push_back(std::make_unique<EngineGoal>(engine, row_with(rows, "name", name), is_claimed));
    if (engine.config != nullptr) {
      goals.back()->places = {engine.config->path()};
    }
    if (is_claimed) {
      goals.back()->needs.push_back(file_claim(engine.config->path()));
    }
  }
  goals.push_back(cdi_specification_goal());
  goals.back()->outline.id = "specification";
  for (const auto& goal : goals) {
    goal->outline.user = setting.machine.self;
  }
  return goals;
}

}  // namespace

void provide_engine_files(const Goals& goals) {
  for (const auto& engine : container_engines()) {
    if (engine.config == nullptr) {
      continue;
    }
    const Claim file = file_claim(engine.config->path());
    for (const auto& goal : goals) {
      if (includes(goal->claims, file) || includes(goal->shared_claims, file)) {
        goal->provides.push_back(file);
      }
    }
  }
}

recipe::Shape engines_shape() {
  Strings names;
  std::ranges::transform(container_engines(), std::back_inserter(names), &ContainerEngine::name);
  return one_or_list(choice(names));
}

Kind cdi_kind() {
  Kind kind{"cdi",
            "Container engines that get the cards from NVIDIA's container toolkit, by CDI.",
            record({required("engines", engines_shape(), "The engines to configure.")}),
            {},
            cdi_goals,
            false,
            true};
  kind.only_on_linux = {{.hint = "Docker Desktop brings its own support"}};
  return kind;
}

}  // namespace provision
