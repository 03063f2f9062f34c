// This file checks that one Python's packages work together, and conda's terms of service.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/gpu_users.hpp"
#include "stack/packages.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

// Asks for `pin` from whichever of conda and pip installed `package`.
void add_pin(Fault& fault, const Context& context, const Python& python, const std::string& package,
             const std::string& pin, const Value& index = {}) {
  const std::string quoted = context.facts.is_windows() ? '"' + pin + '"' : "'" + pin + "'";
  if (python.conda_prefix && python.is_from_conda(package)) {
    const std::string prefix = python.conda_prefix->str();
    fault.fix = fmt::format("Run `conda install -p {} {}`.", prefix, quoted);
    fault.auto_fixes = {{"conda-pin", {{"prefix", Value::of(prefix)}, {"pin", Value::of(pin)}}}};
    return;
  }
  const auto& user = context.machine.user;
  const bool is_users =
      user && python.site.folder_of(package).value_or(Path()).is_within(user->home / ".local/lib");
  fault.fix = fmt::format("Run `{} -m pip install {}{}{}`.", python.program.str(),
                          is_users ? "--user " : "", quoted,
                          index.is_set() ? " --index-url " + index.text : "");
  if (!python.site.is_externally_managed()) {
    fault.auto_fixes = {{"pip-pin",
                         {{"python", Value::of(python.program.str())},
                          {"pin", Value::of(pin)},
                          {"index", index},
                          {"user", is_users ? Value::of("true") : Value{}}}}};
  }
}

// conda's records name their channel by its address, or by its bare name.
bool is_from_channel(const Context& context, const Python& python, const std::string& package,
                     const std::string& channel) {
  const auto record = python.conda.find(package);
  const std::string text = record == python.conda.end()
                               ? ""
                               : context.user_probe.start(record->second.file.str(), SIZE_MAX);
  return contains(text, "/" + channel + "/linux-") ||
         contains(text, R"("channel": ")" + channel + "\"");
}

void check_clash(Context& context, const Python& python, const Value& row) {
  const Framework* framework = python.framework(row["framework"].text);
  const std::string& package = row["package"].text;
  const std::string version = python.version_of(package);
  if (framework == nullptr || version.empty() || !is_in_range(version, row["from"].text) ||
      !is_in_range(framework->version, row["versions"].text) ||
      row["family"].text_or(context.facts.family) != context.facts.family) {
    return;
  }
  const bool applies = row.has("channel")
                           ? is_from_channel(context, python, framework->table, row["channel"].text)
                           : framework->stock;
  const Strings escape = split(row["unless"].text, '=');
  if (!applies || (escape.size() == 2 && context.variable(escape[0]) == escape[1])) {
    return;
  }
  Fault fault{row["id"].text,
              {fmt::format("{} has {} beside {} {}", python.program.str(), framework->label(),
                           package, version)}};
  add_pin(fault, context, python, package, row["pin"].text);
  context.found(fault);
}

void check_torchvision(Context& context, const Python& python, const Framework& torch) {
  const std::string version = python.version_of("torchvision");
  const std::string& pair = torch.row["torchvision"].text;
  if (version.empty() || !torch.stock || python.is_from_conda("torchvision")) {
    return;
  }
  const std::string major = first_numbers(cuda_of_tag(python.site.version_of("torchvision")), 1);
  // On Linux the binaries tell whether two releases go together.
  const bool other_release =
      context.facts.is_windows() && !pair.empty() && !is_within(version, first_numbers(pair, 2));
  const bool is_for_cpu = python.site.version_of("torchvision").ends_with("+cpu");
  const bool other_cuda =
      !torch.cuda.empty() && (major.empty() ? is_for_cpu : !is_within(torch.cuda, major));
  if ((!other_release && !other_cuda) || context.has_found("torchvision-mismatch")) {
    return;
  }
  Fault fault{
      "torchvision-mismatch",
      {other_release
           ? fmt::format("{} goes with torchvision {}, not {}", torch.label(), pair, version)
           : fmt::format("{} is built for CUDA {}, and torchvision for {}", torch.label(),
                         torch.cuda, major.empty() ? "the CPU" : "CUDA " + major)}};
  if (other_release || contains(python.site.version_of("torch"), "+")) {
    pin_torchvision(fault, context, python);
  }
  context.found(fault);
}

void check_frameworks(Context& context, const Python& python) {
  for (const auto& row : context.catalog.rows("python_clashes")) {
    check_clash(context, python, row);
  }
  if (context.has_quirk("tensorflow-gpu-placeholder", python.version_of("tensorflow-gpu"))) {
    context.found({"tensorflow-gpu-removed",
                   {fmt::format("{} has tensorflow-gpu {}, which is empty", python.program.str(),
                                python.version_of("tensorflow-gpu"))}});
  }
  if (const Framework* torch = python.framework("pytorch")) {
    check_torchvision(context, python, *torch);
    if (torch->cpu_only && context.wants_gpu()) {
      context.found({"torch-cpu-build",
                     {fmt::format("the {} of {} is built without CUDA", torch->label(),
                                  python.program.str())}});
    }
  }
  const Framework* tensorflow = python.framework("tensorflow");
  if (tensorflow == nullptr || !context.has_card) {
    return;
  }
  if (context.facts.is_windows() && tensorflow->package == "tensorflow" &&
      context.has_quirk("tensorflow-without-windows", tensorflow->version)) {
    context.found({"tf-windows-no-gpu",
                   {fmt::format("{} has {}", python.program.str(), tensorflow->label())}});
  } else if (tensorflow->cpu_only) {
    context.note(tensorflow->label() + " has no GPU code.");
  } else if (context.variable("TF_FORCE_GPU_ALLOW_GROWTH") != "true" &&
             !host::gpu_processes(context.files, context.machine.accounts).empty()) {
    context.note(
        "Other programs use the card. If cuDNN then fails to start (cudnn-init-failed), set "
        "TF_FORCE_GPU_ALLOW_GROWTH=true.");
  }
}

void check_terms(Context& context) {
  const Strings tool = folders_of(context.variable("CONDA_EXE").value_or(""));
  const auto conda = tool.empty() ? context.program("conda") : Path(tool.front());
  if (!conda || !context.machine.user || context.variable("CONDA_PLUGINS_AUTO_ACCEPT_TOS")) {
    return;
  }
  const Path base = conda->parent().parent();
  const Path& home = context.machine.user->home;
  const bool is_accepted = std::ranges::any_of(
      std::vector{home / ".conda/tos", home / ".config/conda/tos", base / "conda-meta/tos",
                  Path("/etc/conda/tos"), Path("/var/lib/conda/tos")},
      [&](const Path& folder) { return !context.user_probe.list(folder.str()).empty(); });
  if (is_accepted || !read_conda_records(context.user_files, base).contains("conda-anaconda-tos")) {
    return;
  }
  Strings evidence;
  for (const auto& file : {base / ".condarc", home / ".condarc"}) {
    for (const auto& line : split_lines(context.user_probe.text(file.str()))) {
      const std::string plain = join(split_words(line), " ");
      if (plain == "- nodefaults" || plain.starts_with("auto_accept_tos: t")) {
        return;
      }
      if (plain == "- defaults" || plain.starts_with("- https://repo.anaconda.com/")) {
        evidence = {fmt::format("{} lists {}", file.str(), plain.substr(2)),
                    "conda-anaconda-tos is installed, and no terms have been accepted"};
      }
    }
  }
  if (!evidence.empty()) {
    context.found({"conda-tos-not-accepted", evidence});
  }
}

}  // namespace

void pin_torchvision(Fault& fault, const Context& context, const Python& python) {
  const Framework* torch = python.framework("pytorch");
  if (torch == nullptr || !torch->stock || !torch->row.has("torchvision")) {
    return;
  }
  // A tag such as +cu118 marks a build from PyTorch's own index.
  const std::string tag = python.site.version_of("torch").substr(torch->version.size());
  const std::string pair = torch->row["torchvision"].text + tag;
  const Value& index = context.catalog.row("pytorch_indexes", "cuda", torch->cuda)["url"];
  if ((tag.empty() || index.is_set()) && pair != python.site.version_of("torchvision")) {
    add_pin(fault, context, python, "torchvision", "torchvision==" + pair,
            tag.empty() ? Value{} : index);
  }
}

void check_python_packages(Context& context) {
  if (context.python) {
    check_frameworks(context, *context.python);
  }
  check_terms(context);
}

}  // namespace provision::doctor
