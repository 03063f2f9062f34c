// This file checks that Jupyter's kernels for the examined Python can import what it can.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "packages/conda/tool.hpp"
#include "recipe/yaml.hpp"

namespace provision::doctor {
namespace {

// The key is the kernel's name. If two share a name, the first counts.
std::map<std::string, Path> kernel_folders(const Context& context) {
  std::vector<Path> tops;
  for (const char* name : {"APPDATA", "PROGRAMDATA"}) {
    for (const auto& folder :
         folders_of(context.facts.is_windows() ? context.variable(name).value_or("") : "")) {
      tops.push_back(Path(folder) / "jupyter/kernels");
    }
  }
  if (context.machine.user) {
    tops.push_back(context.machine.user->home / ".local/share/jupyter/kernels");
  }
  append(tops, {Path("/usr/local/share/jupyter/kernels"), Path("/usr/share/jupyter/kernels")});
  std::map<std::string, Path> folders;
  for (const auto& top : tops) {
    for (const auto& name : context.user_probe.list(top.str())) {
      folders.emplace(name, top / name);
    }
  }
  return folders;
}

Value specification_in(const Context& context, const Path& file) {
  Problems problems;
  Value specification;
  problems.attempt({}, [&] {
    specification = recipe::parse_yaml(file.str(), context.user_probe.text(file.str()), problems);
  });
  return specification;
}

// Registering the kernel again would lose any other key.
bool is_plain(const Value& specification) {
  return std::ranges::all_of(specification.items, [](const Value& item) {
    return includes(Strings{"argv", "display_name", "language", "metadata"}, item.key);
  });
}

// The command may start with a script, so this takes its first absolute path that is a Python.
std::optional<Path> interpreter_of(const Value& specification) {
  for (const auto& word : specification["argv"].texts()) {
    if (Path::is_absolute(word) && Path(word).name().starts_with("python")) {
      return Path(word);
    }
  }
  return std::nullopt;
}

// The result is empty if `interpreter` serves as well as `python`.
std::string defect_of(const Context& context, const Python& python, const Path& interpreter) {
  if (!context.user_probe.has(interpreter.str())) {
    return "is not there";
  }
  if (interpreter.parent() == python.program.parent()) {
    return {};
  }
  const Python other(context.user_files, interpreter,
                     context.machine.user.value_or(context.machine.self),
                     context.machine.user.has_value(), context.catalog);
  for (const auto& framework : python.frameworks) {
    if (other.framework(framework.table) == nullptr) {
      return fmt::format("lacks the {} that {} has", framework.label(), python.program.str());
    }
  }
  return {};
}

bool is_meant_for(const Context& context, const Python& python, const Path& folder) {
  const Path prefix = prefix_of(python.program);
  const bool hides_own =
      folder.name() == "python3" && context.machine.is_in_home(folder) &&
      context.has_quirk("jupyter-prefers-user", python.version_of("jupyter-core"));
  return folder == context.wanted.expected.kernel_folder || hides_own ||
         folder.name() == to_lower(prefix.name());
}

}  // namespace

void check_jupyter(Context& context) {
  if (!context.python) {
    return;
  }
  const Python& python = *context.python;
  for (const auto& [name, folder] : kernel_folders(context)) {
    const Path file = folder / "kernel.json";
    const Value specification = specification_in(context, file);
    const auto interpreter = interpreter_of(specification);
    if (!interpreter) {
      continue;
    }
    if (!is_meant_for(context, python, folder)) {
      if (!context.user_probe.has(interpreter->str())) {
        context.note(fmt::format("The Jupyter kernel {} runs {}, which is not there.", name,
                                 interpreter->str()));
      }
      continue;
    }
    const std::string defect = defect_of(context, python, *interpreter);
    if (defect.empty()) {
      continue;
    }
    Fault fault{"jupyter-wrong-kernel",
                {fmt::format("{} runs {}, which {}", file.str(), interpreter->str(), defect)},
                fmt::format("Run `{} -m ipykernel install --user --name {}`, with ipykernel "
                            "installed there.",
                            python.program.str(), name)};
    if (context.machine.user && !python.version_of("ipykernel").empty() &&
        is_plain(specification)) {
      const auto& prefix = python.conda_prefix;
      fault.auto_fixes = {{"jupyter-kernel",
                           {{"name", Value::of(name)},
                            {"label", Value::of(specification["display_name"].text_or(name))},
                            {"prefix", prefix ? Value::of(prefix->str()) : Value{}},
                            {"python", prefix ? Value{} : Value::of(python.program.str())}}}};
    }
    context.found(fault);
  }
}

}  // namespace provision::doctor
