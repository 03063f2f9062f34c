#pragma once

#include "app/frontend.hpp"
#include "app/runs.hpp"
#include "cli/command.hpp"

namespace provision::cli {

// The Terminal shows a run on the console, and asks its question there.
class Terminal final : public Frontend {
 public:
  Terminal(const Options& options, Console& console) : m_options(options), m_console(console) {}

  void on(const Event& event) override { m_console.on(event); }
  void warn(const std::string& warning) override;
  void show_problems(const std::vector<Problem>& problems) override {
    m_console.problems(problems);
  }
  void show_plan(const Workspace& workspace, const Plan& plan, bool is_repair) override;
  void confirm(const Workspace& workspace, const Plan& plan, bool is_repair) override;
  void start_log(const Path& file) override { m_console.start_log(file); }
  void repair_has_ended() override { m_console.result({{}}); }
  void will_reboot() override { m_console.status({{"Rebooting.", Tone::strong}}); }
  void show_stage(const std::vector<Check>& checks, verify::Depth depth, bool is_first) override;
  void show_cause(const Check& cause, const std::vector<Finding>& findings) override;

 private:
  [[nodiscard]] bool asks() const { return !m_options.yes && m_console.is_attended(); }

  const Options& m_options;
  Console& m_console;
};

// Throws an Error unless the user agrees, or nobody is there to ask.
void require_consent(const std::string& question, const Options& options, Console& console);

}  // namespace provision::cli
