#include "kinds/cdi/engines.hpp"

#include <fmt/core.h>

#include "engine/commands.hpp"
#include "kinds/service/unit_log.hpp"

namespace provision {
namespace {

// Returns nothing if the program is missing or fails.
std::optional<std::string> answer_of(const Strings& arguments, const Step& step,
                                     const Context& context) {
  Command command = system_command(arguments);
  command.time_limit = std::chrono::minutes(1);
  std::optional<std::string> answer;
  best_effort([&] {
    if (const CommandResult result = context.tools.probe(command, step.user); result.ok()) {
      answer = result.out;
    }
  });
  return answer;
}

// With live-restore, containers outlast their daemon.
void warn_of_docker_restart(Step& step, const Context& context) {
  const auto answer = answer_of({"docker", "--host", "unix:///var/run/docker.sock", "info",
                                 "--format", "{{.LiveRestoreEnabled}} {{.ContainersRunning}}"},
                                step, context);
  const Strings words = split_words(answer.value_or(""));
  if (words.size() == 2 && words[0] == "true") {
    step.notes.emplace_back("Docker restarts, and live-restore keeps its containers running");
    return;
  }
  const auto running = parse_number(words.size() == 2 ? words[1] : "");
  step.destructive = step.destructive || running.value_or(1) != 0;
  step.notes.push_back("Docker restarts, which stops its containers; " +
                       (running ? fmt::format("it has {} running", *running)
                                : "it did not say how many it has running"));
}

// systemd restarts the units that require a restarted one.
bool restarts_docker_too(const Step& step, const Context& context) {
  return contains(answer_of({"systemctl", "show", "--property=RequiredBy,BoundBy", "containerd"},
                            step, context)
                      .value_or(""),
                  "docker.service") &&
         is_engine_running(container_engine("docker"), step, context);
}

}  // namespace

const std::vector<ContainerEngine>& container_engines() {
  static const std::vector<ContainerEngine> k_engines{
      {"docker", "dockerd", &docker_config()},
      {"containerd", "containerd", &containerd_config()},
      {"podman", "podman"},
  };
  return k_engines;
}

const ContainerEngine& container_engine(const std::string& name) {
  const auto found = std::ranges::find(container_engines(), name, &ContainerEngine::name);
  if (found == container_engines().end()) {
    throw Error("unknown container engine '" + name + "'");
  }
  return *found;
}

// The answers look like "Docker version 26.1.5+dfsg1, build a72d7cd" and "containerd
// github.com/containerd/containerd/v2 v2.1.4 75cb2b7".
std::optional<Version> installed_version(const ContainerEngine& engine, const Step& step,
                                         const Context& context) {
  if (context.depth == Depth::preview) {
    return std::nullopt;
  }
  for (const auto& word :
       split_words(answer_of({engine.program, "--version"}, step, context).value_or(""))) {
    const std::string rest = word.substr(word.starts_with('v') ? 1 : 0);
    const Strings numbers = split(rest.substr(0, rest.find_first_not_of("0123456789.")), '.');
    if (numbers.size() > 1 && parse_number(numbers[0]) && parse_number(numbers[1])) {
      return Version::parse(Scheme::dotted, numbers[0] + "." + numbers[1]);
    }
  }
  return std::nullopt;
}

bool is_before(const Version& version, const std::string& release) {
  return version < Version::parse(Scheme::dotted, release);
}

bool is_engine_running(const ContainerEngine& engine, const Step& step, const Context& context) {
  return has_live_systemd(context.machine) &&
         answer_of({"systemctl", "is-active", engine.name + ".service"}, step, context);
}

// Docker reads its runtimes again on a reload, but sets up CDI only as it starts. containerd has
// no reload, and its containers outlast it.
void add_engine_reload(const ContainerEngine& engine, bool turns_cdi_on, Step& step,
                       const Context& context) {
  const bool is_docker = engine.name == "docker";
  if (!is_engine_running(engine, step, context) || (!is_docker && !turns_cdi_on)) {
    return;
  }
  add_reversible(step,
                 {"systemctl", turns_cdi_on ? "try-restart" : "reload", engine.name + ".service"});
  if (turns_cdi_on && (is_docker || restarts_docker_too(step, context))) {
    warn_of_docker_restart(step, context);
  }
}

void require_no_override(const ContainerEngine& engine, const Step& step, const Context& context) {
  if (engine.name == "containerd" && context.depth != Depth::preview &&
      contains(answer_of({engine.program, "config", "dump"}, step, context).value_or(""),
               "enable_cdi = false")) {
    throw Error(
        fmt::format("{} enables CDI, but containerd reads it as off", engine.config->path().str()),
        "set `enable_cdi = true` in the file among its `imports` that has the CRI plugin's table");
  }
}

}  // namespace provision
