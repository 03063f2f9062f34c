// Packages of one Python that cannot work together, and conda's terms of service.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/gpu_users.hpp"
#include "stack/packages.hpp"
#include "stack/series.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

// Asks for `pin` from whichever of conda and pip installed `package`.
void add_pin(Fault& fault, const Scene& scene, const Python& python, const std::string& package,
             const std::string& pin, const Value& index = {}) {
  const std::string quoted = scene.facts.is_windows() ? '"' + pin + '"' : "'" + pin + "'";
  if (python.conda_prefix && python.is_from_conda(package)) {
    const std::string prefix = python.conda_prefix->str();
    fault.fix = fmt::format("Run `conda install -p {} {}`.", prefix, quoted);
    fault.mends = {{"conda-pin", {{"prefix", Value::of(prefix)}, {"pin", Value::of(pin)}}}};
    return;
  }
  const auto& user = scene.machine.user;
  const bool is_users =
      user && python.site.folder_of(package).value_or(Path()).is_within(user->home / ".local/lib");
  fault.fix = fmt::format("Run `{} -m pip install {}{}{}`.", python.program.str(),
                          is_users ? "--user " : "", quoted,
                          index.is_set() ? " --index-url " + index.text : "");
  if (!python.site.is_externally_managed()) {
    fault.mends = {{"pip-pin",
                    {{"python", Value::of(python.program.str())},
                     {"pin", Value::of(pin)},
                     {"index", index},
                     {"user", is_users ? Value::of("true") : Value{}}}}};
  }
}

// conda's records name their channel by its address, or by its bare name.
bool is_from_channel(const Scene& scene, const Python& python, const std::string& package,
                     const std::string& channel) {
  const auto record = python.conda.find(package);
  const std::string text = record == python.conda.end()
                               ? ""
                               : scene.user_probe.start(record->second.file.str(), SIZE_MAX);
  return contains(text, "/" + channel + "/linux-") ||
         contains(text, R"("channel": ")" + channel + "\"");
}

void check_clash(Scene& scene, const Python& python, const Value& row) {
  const Framework* framework = python.framework(row["framework"].text);
  const std::string& package = row["package"].text;
  const std::string version = python.version_of(package);
  if (framework == nullptr || version.empty() || !is_in_range(version, row["from"].text) ||
      !is_in_range(framework->version, row["versions"].text) ||
      row["family"].text_or(scene.facts.family) != scene.facts.family) {
    return;
  }
  const bool applies = row.has("channel")
                           ? is_from_channel(scene, python, framework->table, row["channel"].text)
                           : framework->stock;
  const Strings escape = split(row["unless"].text, '=');
  if (!applies || (escape.size() == 2 && scene.variable(escape[0]) == escape[1])) {
    return;
  }
  Fault fault{row["id"].text,
              {fmt::format("{} has {} beside {} {}", python.program.str(), framework->label(),
                           package, version)}};
  add_pin(fault, scene, python, package, row["pin"].text);
  scene.found(fault);
}

// "12" from torchvision's `cuda = 12010`, or from its tag.
std::string vision_cuda_major(const Python& python) {
  constexpr uint64_t k_major = 1000;
  const auto number = parse_number(python.setting("torchvision", "cuda"));
  return number ? std::to_string(*number / k_major)
                : first_numbers(cuda_of_tag(python.site.version_of("torchvision")), 1);
}

void check_torchvision(Scene& scene, const Python& python, const Framework& torch) {
  const std::string version = python.version_of("torchvision");
  const std::string& pair = torch.row["torchvision"].text;
  if (version.empty() || !torch.stock || python.is_from_conda("torchvision")) {
    return;
  }
  const std::string major = vision_cuda_major(python);
  const bool other_release = !pair.empty() && !is_within(version, first_numbers(pair, 2));
  const bool is_for_cpu = python.site.version_of("torchvision").ends_with("+cpu");
  const bool other_cuda =
      !torch.cuda.empty() && (major.empty() ? is_for_cpu : !is_within(torch.cuda, major));
  if (!other_release && !other_cuda) {
    return;
  }
  Fault fault{
      "torchvision-mismatch",
      {other_release
           ? fmt::format("{} goes with torchvision {}, not {}", torch.label(), pair, version)
           : fmt::format("{} is built for CUDA {}, and torchvision for {}", torch.label(),
                         torch.cuda, major.empty() ? "the CPU" : "CUDA " + major)}};
  // A tag such as +cu118 marks a build from PyTorch's own index.
  const std::string tag = python.site.version_of("torch").substr(torch.version.size());
  const Value& index = scene.catalog.row("pytorch_indexes", "cuda", torch.cuda)["url"];
  if (!pair.empty() && (tag.empty() ? other_release : index.is_set())) {
    add_pin(fault, scene, python, "torchvision", "torchvision==" + pair + tag,
            tag.empty() ? Value{} : index);
  }
  scene.found(fault);
}

void check_frameworks(Scene& scene, const Python& python) {
  for (const auto& row : scene.catalog.rows("python_clashes")) {
    check_clash(scene, python, row);
  }
  if (scene.has_quirk("tensorflow-gpu-placeholder", python.version_of("tensorflow-gpu"))) {
    scene.found({"tensorflow-gpu-removed",
                 {fmt::format("{} has tensorflow-gpu {}, which is empty", python.program.str(),
                              python.version_of("tensorflow-gpu"))}});
  }
  if (const Framework* torch = python.framework("pytorch")) {
    check_torchvision(scene, python, *torch);
    if (torch->cpu_only && scene.wants_gpu()) {
      scene.found({"torch-cpu-build",
                   {fmt::format("the {} of {} is built without CUDA", torch->label(),
                                python.program.str())}});
    }
  }
  const Framework* tensorflow = python.framework("tensorflow");
  if (tensorflow == nullptr || !scene.has_card) {
    return;
  }
  if (scene.facts.is_windows() && tensorflow->package == "tensorflow" &&
      scene.has_quirk("tensorflow-without-windows", tensorflow->version)) {
    scene.found({"tf-windows-no-gpu",
                 {fmt::format("{} has {}", python.program.str(), tensorflow->label())}});
  } else if (tensorflow->cpu_only) {
    scene.note(tensorflow->label() + " has no GPU code.");
  } else if (scene.variable("TF_FORCE_GPU_ALLOW_GROWTH") != "true" &&
             !host::gpu_processes(scene.files, scene.machine.accounts).empty()) {
    scene.note(
        "Other programs use the card. If cuDNN then fails to start (cudnn-init-failed), set "
        "TF_FORCE_GPU_ALLOW_GROWTH=true.");
  }
}

void check_terms(Scene& scene) {
  const Strings tool = folders_of(scene.variable("CONDA_EXE").value_or(""));
  const auto conda = tool.empty() ? scene.program("conda") : Path(tool.front());
  if (!conda || !scene.machine.user || scene.variable("CONDA_PLUGINS_AUTO_ACCEPT_TOS")) {
    return;
  }
  const Path base = conda->parent().parent();
  const Path& home = scene.machine.user->home;
  const bool is_accepted = std::ranges::any_of(
      std::vector{home / ".conda/tos", home / ".config/conda/tos", base / "conda-meta/tos",
                  Path("/etc/conda/tos"), Path("/var/lib/conda/tos")},
      [&](const Path& folder) { return !scene.user_probe.list(folder.str()).empty(); });
  if (is_accepted ||
      !resources::read_conda_records(scene.user_files, base).contains("conda-anaconda-tos")) {
    return;
  }
  Strings evidence;
  for (const auto& file : {base / ".condarc", home / ".condarc"}) {
    for (const auto& line : split_lines(scene.user_probe.text(file.str()))) {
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
    scene.found({"conda-tos-not-accepted", evidence});
  }
}

}  // namespace

void check_python_packages(Scene& scene) {
  if (scene.python) {
    check_frameworks(scene, *scene.python);
  }
  check_terms(scene);
}

}  // namespace provision::doctor
