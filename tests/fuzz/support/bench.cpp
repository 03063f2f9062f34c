#include "fuzz/support/bench.hpp"

#include <mutex>

#include "fuzz/support/files.hpp"
#include "host/platform.hpp"
#include "host/transcript.hpp"

namespace provision {
namespace {

std::mutex g_answers_lock;  // Verification starts its probes from threads.
std::vector<fuzz::Answer> g_answers;

class EndedProgram final : public host::RunningProgram {
 public:
  explicit EndedProgram(fuzz::Answer answer) : m_answer(std::move(answer)) {}

  [[nodiscard]] bool has_ended() const override { return true; }
  [[nodiscard]] bool pipes_are_open() const override { return false; }
  void read_for(std::chrono::milliseconds /*time*/, host::Transcript& out,
                host::Transcript& err) override {
    out.add(m_answer.text);
    err.add(m_answer.text);
    m_answer.text.clear();
  }
  void ask_to_stop() override {}
  void kill() override {}
  int wait() override { return m_answer.exit_code; }

 private:
  fuzz::Answer m_answer;
};

Network offline(Network network) {
  network.offline = true;
  return network;
}

void ignore(const Event& /*event*/) {}

}  // namespace

// With this one at hand, the linker leaves the real one in its library.
std::unique_ptr<host::RunningProgram> host::start_program(const Launch& /*launch*/) {
  const std::scoped_lock lock(g_answers_lock);
  if (g_answers.empty()) {
    return std::make_unique<EndedProgram>(fuzz::Answer{});
  }
  auto program = std::make_unique<EndedProgram>(std::move(g_answers.front()));
  g_answers.erase(g_answers.begin());
  return program;
}

void fuzz::set_answers(std::vector<Answer> answers) {
  g_answers = std::move(answers);
}

fuzz::Bench::Bench(const Machine& machine, Network network)
    : m_state(scratch() / "state", machine),
      m_tools(machine, scratch() / "cache", offline(std::move(network))),
      m_downloader(fetch::Cache(scratch() / "cache/downloads"), m_tools.network(), ignore),
      m_services{machine, m_state, m_downloader, m_tools, ignore} {}

}  // namespace provision
