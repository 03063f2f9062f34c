#include "packages/uv/base_python.hpp"

#include "packages/conda/lookup.hpp"
#include "packages/conda/tool.hpp"
#include "packages/kinds.hpp"
#include "util/version_range.hpp"

namespace provision {

namespace {

// Plans a goal of conda's, and turns to uv's Pythons if conda-forge cannot serve.
class CondaAttempt final : public Goal {
 public:
  CondaAttempt(std::unique_ptr<Goal> goal, std::shared_ptr<BasePython> base)
      : Goal(*goal), m_goal(std::move(goal)), m_base(std::move(base)) {}

  void add_wants(Wants& wants) const override {
    m_goal->add_wants(wants);
    if (auto* conda = wants.packages ? wants.packages->get_if<CondaTransaction>() : nullptr) {
      conda->serves_venvs = true;
    }
  }

  void plan(Step& step, Context& context) const override {
    if (!m_base->program) {
      return;
    }
    if (context.depth != Depth::solve || m_base->is_named || context.lock != nullptr ||
        context.tools.network().offline ||
        context.files(step.user).follow(*m_base->program).exists()) {
      m_goal->plan(step, context);
      return;
    }
    Step attempt = step;
    const Projection before = context.projection;
    try {
      m_goal->plan(attempt, context);
      context.downloader.fetch(attempt.downloads);
      step = attempt;
    } catch (const Error& error) {
      context.projection = before;
      m_base->program.reset();
      m_base->origin = "uv";
      m_base->passed_over = error.what();
    }
  }

 private:
  std::unique_ptr<Goal> m_goal;
  std::shared_ptr<BasePython> m_base;
};

// A file's name shows only the series, so one release of it is never taken from the system unasked.
std::optional<Path> system_python(const std::string& version, const host::FileView& files) {
  for (const char* folder : {"/usr/bin", "/usr/local/bin"}) {
    if (Path program = Path(folder) / ("python" + version);
        files.follow(program).type == FileType::regular) {
      return program;
    }
  }
  return std::nullopt;
}

std::string origin_of_python(const Path& program, const Path& downloads_to) {
  if (program.is_within(downloads_to)) {
    return "uv";
  }
  return program.is_within(downloads_to.parent()) ? "conda" : "system";
}

void add_conda_goals(const Resource& venv, const Path& prefix,
                     const std::shared_ptr<BasePython>& base, Setting& setting, Goals& goals) {
  Resource environment = venv;
  environment.keys =
      Value::map_of({{"prefix", Value::of(prefix.str())},
                     {"packages", Value::list_of({"python=" + venv.keys["python"].text})}});
  for (auto& goal : conda_env_kind().goals(environment, setting)) {
    if (goal->outline.id.empty()) {
      goal->outline.id = "python";
      goal->outline.title = "Python from conda-forge in " + setting.machine.shown(prefix);
      goal->outline.activation.clear();
    }
    goals.push_back(std::make_unique<CondaAttempt>(std::move(goal), base));
  }
}

}  // namespace

bool BasePython::suits(const Venv& venv, const std::string& version) const {
  bool is_within = false;
  // A pre-release's version is no list of numbers, but its series is.
  for (const auto& text : {venv.version, series_of({venv.version})}) {
    best_effort([&] {
      is_within = is_within || VersionRange::parse(Scheme::dotted, version)
                                   .contains(Version::parse(Scheme::dotted, text));
    });
  }
  return venv.starts && is_within &&
         (!is_named || origin_of_python(venv.base, downloads_to) == origin);
}

std::shared_ptr<const BasePython> choose_base_python(const Resource& resource, const Path& prefix,
                                                     Setting& setting, Goals& goals) {
  const Machine& machine = setting.machine;
  const host::FileView& files = machine.files(machine.actor_for(prefix));
  const std::string& version = resource.keys["python"].text;
  const Path folder = files.resolve(machine.is_in_home(prefix) ? machine.target_user().home /
                                                                     ".local/share/provision/python"
                                                               : Path("/opt/provision/python"));
  const Path of_conda = folder / version;
  auto base =
      std::make_shared<BasePython>(BasePython{.origin = resource.keys["interpreter"].text,
                                              .downloads_to = folder / "uv",
                                              .is_named = resource.keys.has("interpreter")});
  // An environment keeps the Python that it has, whatever has been installed since.
  const auto venv = read_venv(files, prefix);
  if (venv && base->suits(*venv, version)) {
    base->origin = origin_of_python(venv->base, base->downloads_to);
    base->program = venv->base;
    if (base->origin != "conda") {
      return base;
    }
  } else if (base->origin.empty() && system_python(version, files)) {
    base->origin = "system";
  } else if (base->origin.empty()) {
    base->origin =
        succeeds([&] { conda_tool_for(machine.actor_for(prefix), setting); }) ? "conda" : "uv";
  }
  if (base->origin == "system") {
    const std::string series = series_of({version});
    base->program = system_python(series, files).value_or(Path("/usr/bin/python" + series));
  } else if (base->origin == "conda") {
    const Path environment = base->program ? prefix_of(*base->program) : of_conda;
    const std::string key = "Python at " + environment.str();
    // Several environments share one Python, and the first has its goals.
    if (const auto known = setting.findings.find(key); known != setting.findings.end()) {
      return std::any_cast<std::shared_ptr<BasePython>>(known->second);
    }
    setting.findings[key] = base;
    base->program = python_of(environment);
    add_conda_goals(resource, environment, base, setting, goals);
  }
  return base;
}

}  // namespace provision
