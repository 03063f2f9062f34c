#include "kinds/jupyter_kernel.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/files/file_goal.hpp"
#include "engine/keys.hpp"
#include "engine/windows_variables.hpp"
#include "kinds/kinds.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/site_packages.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

// This Python finds the variables that conda sets before it runs the activation scripts. It must
// have no single quote, since the launcher puts it in single quotes.
constexpr std::string_view k_conda_variables =
    R"py(folder = os.path.join(os.environ["CONDA_PREFIX"], "etc", "conda", "env_vars.d")
state = os.path.join(os.environ["CONDA_PREFIX"], "conda-meta", "state")
found = {}
for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
    found.update(json.load(open(os.path.join(folder, name), "rb")))
if os.path.isfile(state):
    found.update(json.load(open(state, "rb")).get("env_vars", {}))
found = {name: str(text) for name, text in found.items() if name != "PATH" and text != "***unset***"}
)py";

// Jupyter starts a kernel with the server's own environment, and expands ${NAME} in kernel.json. A
// launcher script avoids both problems, and needs no conda.
std::string launcher(const Path& python, const std::optional<Path>& prefix,
                     const Value& variables) {
  std::string script = "#!/bin/bash\n" + std::string(k_written_by);
  if (prefix) {
    script += fmt::format(R"(export CONDA_PREFIX={}
export CONDA_DEFAULT_ENV={}
export PATH="$CONDA_PREFIX/bin:$PATH"
if [ -e "$CONDA_PREFIX/conda-meta/state" ] || [ -d "$CONDA_PREFIX/etc/conda/env_vars.d" ]; then
  while IFS= read -r -d '' variable; do export "$variable"; done < <("$CONDA_PREFIX/bin/python" -ESc '
import json, os, sys
{}sys.stdout.write("".join("%s=%s\0" % each for each in found.items()))')
fi
activate() {{
  for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ ! -r "$script" ] || . "$script"
  done
}}
activate
)",
                          quote_sh(prefix->str()), quote_sh(prefix->name()), k_conda_variables);
  }
  for (const auto& variable : variables.items) {
    script += fmt::format("export {}={}\n", variable.key, quote_sh(variable.text));
  }
  return script + fmt::format("exec {} -m ipykernel_launcher \"$@\"\n", quote_sh(python.str()));
}

// The launcher is Python, which activates the environment by itself. If cmd started the kernel, one
// that Jupyter kills would live on and keep its GPU memory.
std::string windows_launcher(bool activates, const Value& variables) {
  std::string script = std::string(k_written_by) + "import json, os, runpy, subprocess, sys\n\n";
  if (activates) {
    script += R"py(os.environ["CONDA_PREFIX"] = sys.prefix
os.environ["CONDA_DEFAULT_ENV"] = os.path.basename(sys.prefix)
folders = ["", r"\Library\mingw-w64\bin", r"\Library\usr\bin", r"\Library\bin", r"\Scripts", r"\bin"]
os.environ["PATH"] = ";".join([sys.prefix + each for each in folders] + [os.environ.get("PATH", "")])

)py" + std::string(k_conda_variables) +
              R"py(os.environ.update(found)

hooks = os.path.join(sys.prefix, r"etc\conda\activate.d")
names = sorted(os.listdir(hooks)) if os.path.isdir(hooks) else []
calls = ['call ".\\%s"' % name for name in names if name.lower().endswith(".bat")]
if calls:
    calls.append('"%CONDA_PREFIX%\\python.exe" -ISc "import json, os; print(); print(json.dumps(dict(os.environ)))"')
    line = '"%s" /d /s /c "%s"' % (os.environ["COMSPEC"], " & ".join(calls))
    said = subprocess.check_output(line, cwd=hooks, stdin=subprocess.DEVNULL)
    after = json.loads(said.splitlines()[-1].decode())
    for name in set(os.environ) - set(after):
        del os.environ[name]
    os.environ.update(after)

)py";
  }
  for (const auto& variable : variables.items) {
    script += fmt::format("os.environ[\"{}\"] = {}\n", variable.key,
                          nlohmann::json(variable.text)
                              .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  return script + R"py(# Python read PYTHONPATH before any of this, and put this folder first.
sys.path[:1] = [each for each in os.environ.get("PYTHONPATH", "").split(";") if each]
runpy.run_module("ipykernel_launcher", run_name="__main__", alter_sys=True)
)py";
}

std::string specification(const Strings& program, const std::string& display_name) {
  nlohmann::ordered_json spec{{"argv", program},
                              {"display_name", display_name},
                              {"language", "python"},
                              {"metadata", {{"debugger", true}}}};
  spec["argv"].push_back("-f");
  spec["argv"].push_back("{connection_file}");
  return spec.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

class KernelGoal final : public FileGoal {
 public:
  using FileGoal::FileGoal;

  std::optional<Path> python;

  void plan(Step& step, Context& context) const override {
    FileGoal::plan(step, context);
    if (!python || !step.changes() || context.depth != Depth::solve ||
        !context.projection.doubt_at(*python).empty()) {
      return;
    }
    // This is only a warning, since Python has more ways to find a module than are checked here.
    const ProjectedView files = context.files(step.user);
    if (SitePackages(files, {.python = *python, .user_site = true}, step.user)
            .version_of("ipykernel")
            .empty()) {
      context.warnings.push_back(
          fmt::format("{} has no ipykernel, so the {} will not start; add it to its packages",
                      context.machine.shown(*python), step.title));
    }
  }
};

Goals kernel_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const std::string& name = keys["name"].text;
  const Path folder = kernel_folder(resource, machine);
  const Path launch = folder / (machine.facts.is_windows() ? "launch.py" : "launch.sh");
  auto goal = std::make_unique<KernelGoal>("Jupyter kernel " + name, machine.actor_for(folder));
  if (resource.is_absent()) {
    goal->add(RemovePath{folder / "kernel.json"});
    goal->add(RemovePath{launch});
    goal->add(RemovePath{folder, RemovePath::Extent::empty_folder});
    return only(std::move(goal));
  }

  std::optional<Path> prefix;
  if (keys.has("env")) {
    prefix = conda_prefix(keys["env"], resource, setting);
    require_conda_environment(*prefix, keys["env"], setting);
  }
  const Path python = prefix ? python_of(*prefix) : path_of(keys["python"], resource, machine);
  const std::optional<Mode> mode = attributes_of(keys).mode;
  Strings program{python.str(), "-m", "ipykernel_launcher"};
  if ((prefix || keys.has("set")) && machine.facts.is_windows()) {
    program = {python.str(), launch.str()};
    goal->add(WriteFile{launch, windows_launcher(prefix.has_value(), keys["set"])});
  } else if (prefix || keys.has("set")) {
    program = {launch.str()};
    WriteFile script{
        .path = launch, .content = launcher(python, prefix, keys["set"]), .is_program = true};
    if (mode) {
      script.attributes.mode = Mode{mode->bits | ((mode->bits & 0444U) >> 2U)};
    }
    goal->add(script);
  }
  goal->add(WriteFile{
      folder / "kernel.json", specification(program, keys["display_name"].text_or(name)), {mode}});
  goal->python = python;
  goal->needs = {conda_claim(prefix_of(python)),
                 python_package_claim("ipykernel", prefix.value_or(python))};
  return only(std::move(goal));
}

}  // namespace

Path kernel_folder(const Resource& kernel, const Machine& machine) {
  const bool for_all = kernel.keys["scope"].text == "system";
  Path share("/usr/local/share");
  if (machine.facts.is_windows()) {
    share = windows_folder(machine, for_all ? "ProgramData" : "APPDATA");
  } else if (!for_all) {
    share = machine.target_user().home / ".local/share";
  }
  return share / "jupyter/kernels" / to_lower(kernel.keys["name"].text);
}

Kind jupyter_kernel_kind() {
  Kind kind{
      "jupyter_kernel",
      "A Jupyter kernel that sees what an activated shell sees.",
      record(
          {
              required("name", word("a kernel's name", "._-"), "Its name in notebooks' metadata."),
              key("display_name", text(), "Its name in menus."),
              key("env", text(), "A conda environment's name or prefix. It must have ipykernel."),
              key("python", text(), "An interpreter's path, in place of env."),
              key("scope", choice({"user", "system"}), "Who sees it. Default: user."),
              key("set", map(any_text(), variable_name_shape()),
                  "Variables for this kernel alone."),
              key("mode", mode_shape(),
                  "The permissions of its files. Whoever may read the launcher may run it."),
          },
          {if_present_one_of({"env", "python"}), apart({"env", "python"})}),
      {"name"},
      kernel_goals,
      true,
      true};
  kind.readers = Readers::all_users;
  return kind;
}

}  // namespace provision
