// This file checks nvcc, its host compiler, and the parts of the toolkit that XLA compiles with.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

// Returns the number that follows `mark`.
std::string number_after(const std::string& text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string::npos ? "" : leading_version(trim(text.substr(at + mark.size(), 32)));
}

std::optional<Path> toolkit_home(const Context& context) {
  Strings folders = context.wanted.expected.unlisted_programs;
  append(folders, folders_of(context.variable("CUDA_HOME").value_or("") + "/bin"));
  const auto nvcc = context.program("nvcc", folders);
  return nvcc ? std::optional(context.user_files.resolve(*nvcc).parent().parent()) : std::nullopt;
}

std::string toolkit_major(const Context& context, const Path& home) {
  constexpr uint64_t k_major = 1000;
  const auto number = parse_number(
      number_after(context.user_probe.text((home / "include/cuda_runtime_api.h").str()),
                   "#define CUDART_VERSION"));
  return number ? std::to_string(*number / k_major)
                : first_numbers(number_after(home.name(), "cuda-"), 1);
}

void check_host_compiler(Context& context, const Path& home) {
  const bool is_chosen = std::ranges::any_of(
      Strings{"NVCC_CCBIN", "CUDAHOSTCXX", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"},
      [&](const std::string& name) { return context.variable(name).has_value(); });
  // A distribution's nvcc brings a gcc of its own. Any nvcc prefers one that lies beside it.
  const auto gcc = context.program("gcc", {(home / "bin").str()});
  if (is_chosen || !gcc || home == Path("/usr")) {
    return;
  }
  const auto major = gcc_major(context.user_probe, *gcc);
  const std::string header = context.user_probe.text((home / "include/crt/host_config.h").str()) +
                             context.user_probe.text((home / "include/host_config.h").str());
  const auto limit =
      parse_number(first_numbers(number_after(header, "gcc versions later than"), 1));
  if (major && limit && *major > *limit) {
    context.found(
        {"nvcc-unsupported-gcc",
         {fmt::format("{} is gcc {}, and the nvcc in {} takes none after {}", gcc->str(), *major,
                      home.str(), *limit)},
         fmt::format("Install g++ {0}, and give nvcc `-ccbin g++-{0}`. Leave the system's "
                     "default as it is: DKMS builds with it.",
                     *limit)});
  }
}

// A toolkit beside PyTorch matters only to what compiles extensions.
void check_torch_toolkit(Context& context, const Python& python, const Path& home) {
  const Framework* torch = python.framework("pytorch");
  const std::string major = toolkit_major(context, home);
  if (torch == nullptr || torch->cuda.empty() || major.empty() || is_within(torch->cuda, major)) {
    return;
  }
  const std::string clash = fmt::format("{} is built for CUDA {}, and the nvcc in {} is of CUDA {}",
                                        torch->label(), torch->cuda, home.str(), major);
  for (const auto& builder : context.quirk("extension-builders")["names"].texts()) {
    if (!python.version_of(builder).empty()) {
      context.found({"torch-toolkit-mismatch",
                     {clash, builder + " is installed, which compiles extensions"},
                     fmt::format("Point CUDA_HOME at a toolkit {}, or install PyTorch for CUDA {}.",
                                 torch->cuda, major)});
      return;
    }
  }
  context.note(clash + ". That matters only for building extensions.");
}

// The folders that XLA may take for the toolkit.
Strings xla_homes(const Context& context, const Python& python, const Framework& tensorflow) {
  constexpr std::string_view k_flag = "--xla_gpu_cuda_data_dir=";
  const std::string flags = context.variable("XLA_FLAGS").value_or("");
  Strings homes{"/usr/local/cuda", "/usr/local/cuda-" + tensorflow.cuda};
  if (const size_t at = flags.find(k_flag); at != std::string::npos) {
    const std::string rest = flags.substr(at + k_flag.size());
    const bool is_quoted = rest.starts_with('"') || rest.starts_with('\'');
    append(homes, folders_of(is_quoted ? split(rest, rest.front())[1] : split(rest, ' ').front()));
  }
  if (context.has_quirk("tensorflow-finds-wheels", tensorflow.version)) {
    append(homes, python.wheel_folders(tensorflow.package, "."));
    append(homes, folders_of(context.variable("CUDA_HOME").value_or("")));
  }
  for (const auto& folder : context.wanted.expected.unlisted_programs) {
    homes.push_back(Path(folder).parent().str());
  }
  // A tree's activation scripts are not run, and may well name it.
  if (context.machine.facts.image && python.conda_prefix) {
    homes.push_back(python.conda_prefix->str());
  }
  return homes;
}

void check_xla(Context& context, const Python& python) {
  const Framework* tensorflow = python.framework("tensorflow");
  if (tensorflow == nullptr || tensorflow->cuda.empty() ||
      !context.catalog.has_gpu_stacks(context.facts) ||
      !context.has_quirk("tensorflow-compiles", tensorflow->version) ||
      context.has_found("cudart-missing")) {
    return;
  }
  const Strings homes = xla_homes(context, python, *tensorflow);
  const auto has = [&](const std::string& file) {
    return std::ranges::any_of(
        homes, [&](const std::string& home) { return context.user_probe.has(home + file); });
  };
  if (!has("/nvvm/libdevice/libdevice.10.bc")) {
    Fault fault{"libdevice-missing", {"no nvvm/libdevice/libdevice.10.bc in " + join(homes, ", ")}};
    const std::string prefix = python.conda_prefix.value_or(Path()).str();
    if (python.conda_prefix && context.user_probe.has(prefix + "/lib/libdevice.10.bc")) {
      fault.fix = fmt::format(
          "Link {0}/lib/libdevice.10.bc into {0}/nvvm/libdevice, and set "
          "XLA_FLAGS=--xla_gpu_cuda_data_dir={0}.",
          prefix);
      if (!context.variable("XLA_FLAGS")) {
        fault.auto_fixes = {{"libdevice", {{"prefix", Value::of(prefix)}}}};
      }
    }
    context.found(fault);
  }
  if (!has("/bin/ptxas") && !context.program("ptxas")) {
    context.found({"ptxas-missing", {"no ptxas on PATH, or in bin of " + join(homes, ", ")}});
  }
}

// Triton compiles a small Python module with the system's compiler before its first kernel.
void check_triton(Context& context, const Python& python) {
  if (python.version_of("triton").empty()) {
    return;
  }
  const std::string needs =
      fmt::format("triton {} compiles C at run time", python.version_of("triton"));
  // torch brings it along, and needs it only for torch.compile.
  const Strings users = context.quirk("triton-users")["names"].texts();
  const auto user = std::ranges::find_if(
      users, [&](const auto& name) { return !python.version_of(name).empty(); });
  const auto report = [&](const char* id, const std::string& lack) {
    if (user == users.end()) {
      context.note(
          fmt::format("{}, and {} ({}). That matters only for torch.compile.", needs, lack, id));
    } else {
      context.found({id,
                     {fmt::format("{} uses {}, and {}", *user,
                                  replace_all(needs, " compiles", ", which compiles"), lack)}});
    }
  };
  const Path base = context.user_files.resolve(python.program).parent().parent();
  const Path header = base / "include" / python.site.site_folder().parent().name() / "Python.h";
  if (!context.variable("CC") && !context.program("gcc") && !context.program("clang")) {
    report("triton-needs-compiler", "neither gcc nor clang is on the PATH");
  } else if (!context.user_probe.has(header.str())) {
    report("python-headers-missing", "there is no " + header.str());
  }
}

}  // namespace

std::optional<uint64_t> gcc_major(const host::Probe& probe, const Path& program) {
  const std::string name = probe.real_name(program.str());
  if (contains(name, "gcc-")) {
    return parse_number(first_numbers(number_after(name, "gcc-"), 1));
  }
  // If the program's name has no version, its only folder under lib/gcc gives it.
  Strings versions;
  const Path top = program.parent().parent() / "lib/gcc";
  for (const auto& system : name == "gcc" ? probe.list(top.str()) : Strings{}) {
    append(versions, probe.list((top / system).str()));
  }
  return versions.size() == 1 ? parse_number(first_numbers(versions.front(), 1)) : std::nullopt;
}

void check_compilers(Context& context) {
  const auto home = toolkit_home(context);
  if (home) {
    check_host_compiler(context, *home);
  }
  if (!context.python || !context.wants_gpu()) {
    return;
  }
  if (home) {
    check_torch_toolkit(context, *context.python, *home);
  } else if (!context.python->version_of("deepspeed").empty() &&
             !context.program("nvcc", {"/usr/local/cuda/bin"})) {
    context.found({"nvcc-missing",
                   {"deepspeed compiles its kernels at first use, and no nvcc is in CUDA_HOME, on "
                    "the PATH or in /usr/local/cuda"}});
  }
  check_triton(context, *context.python);
  check_xla(context, *context.python);
}

}  // namespace provision::doctor
