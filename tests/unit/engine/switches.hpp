#pragma once

// Switches in memory are a kind that the engine does not know, and whose effect is no file.

#include <gmock/gmock.h>

#include "engine/ledger/ownership.hpp"
#include "engine/run/intents.hpp"
#include "engine/subject.hpp"

namespace provision {

struct Switchboard {
  std::set<std::string> on;
  Strings history;  // "+a" for on, "-a" for off.
  // It is called before each flip. If it returns false, the switch does not move.
  std::function<bool(const std::string&)> before_flip = [](const std::string&) { return true; };
};

inline Switchboard g_board;

class SwitchSubject final : public Subject {
 public:
  SwitchSubject() : Subject("test_switch", {}) {}

  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& /*context*/) const override;
  void repair(const Effects& effects, Step& step, Context& /*context*/) const override {
    step.found(Action::change, effects.front().name + " may be half-way");
  }
};

inline const SwitchSubject k_switch;

class SwitchGoal final : public Goal {
 public:
  explicit SwitchGoal(std::string name, bool on = true) : m_name(std::move(name)), m_on(on) {
    outline.id = outline.title = m_name;
    outline.kind = "switch";
    outline.resources = {m_name};
    claims = {{"switch", m_name, "the switch " + m_name}};
  }

  void plan(Step& step, Context& context) const override {
    context.named.add(&k_switch, {}, m_name);
    if (g_board.on.contains(m_name) != m_on) {
      step.found(Action::change, m_name + " is the other way");
      step.operations.emplace_back(CustomOperation{{"flip", "", {{"name", {m_name}}}}, flip});
    }
  }

 private:
  static void flip(const OperationRecord& record, const Job& job) {
    const std::string& name = record.fields.at("name").front();
    const bool was_on = g_board.on.contains(name);
    record_intent({{.subject = &k_switch,
                    .name = name,
                    .before = state_if(was_on),
                    .after = state_if(!was_on)}},
                  job);
    if (!g_board.before_flip(name)) {
      return;
    }
    if (g_board.on.erase(name) == 0) {
      g_board.on.insert(name);
    }
    g_board.history.push_back((was_on ? "-" : "+") + name);
  }

  std::string m_name;
  bool m_on;
};

inline std::unique_ptr<Goal> SwitchSubject::inverse(const Effects& group,
                                                    UndoContext& /*context*/) const {
  return std::make_unique<SwitchGoal>(group.front().name, !group.front().before.empty());
}

inline Goals switches(const Strings& names) {
  Goals goals;
  for (const auto& name : names) {
    goals.push_back(std::make_unique<SwitchGoal>(name));
  }
  return goals;
}

}  // namespace provision
