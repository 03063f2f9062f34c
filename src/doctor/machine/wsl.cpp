#include <fmt/core.h>

#include "doctor/machine/checks.hpp"

namespace provision::doctor {
namespace {

const std::string k_folder = "/usr/lib/wsl/lib";

void check_linux_driver(Context& context) {
  Fault fault{"wsl-linux-driver"};
  Strings names;
  for (const auto* package :
       context.installed(context.quirk("hides-wsl-driver")["names"].texts())) {
    names.push_back(package->name);
    fault.evidence.push_back(fmt::format("{} {} is installed", package->name, package->version));
  }
  const auto library = context.loader.find_in_system("libcuda.so.1");
  if (library && !library->real.is_within(Path("/usr/lib/wsl")) &&
      !includes(library->real.parts(), "stubs") && !context.cuda_starts) {
    fault.evidence.push_back("the loader finds " + describe(*library));
  }
  if (fault.evidence.empty()) {
    return;
  }
  if (context.cuda_starts) {
    context.note(fmt::format("CUDA starts, but {} of a Linux driver can hide what Windows lends.",
                             join(names, ", ")));
    return;
  }
  if (!names.empty()) {
    fault.fix = fmt::format(
        "Run `sudo apt-get purge {}`. Inside WSL, take CUDA from conda, pip or a cuda-toolkit "
        "package, which bring no driver.",
        join(names, " "));
    fault.auto_fixes = {{"purge-packages", {{"packages", Value::list_of(names)}}}};
  }
  context.found(fault);
}

void check_bare_name(Context& context) {
  Strings folders;
  if (context.python) {
    for (const auto& framework : context.python->frameworks) {
      append(folders, context.python->wheel_folders(framework.package, "lib"));
    }
    folders.push_back((context.python->program.parent().parent() / "lib").str());
  }
  const auto cudnn =
      context.loader.find(context.quirk("opens-bare-libcuda")["names"].texts().front(), folders);
  if (!cudnn || !context.loader.find("libcuda.so.1") ||
      context.loader.find("libcuda.so", {cudnn->path.parent().str()})) {
    return;
  }
  context.found({"wsl-libcuda-so-missing",
                 {"the loader finds libcuda.so.1, and no libcuda.so",
                  cudnn->path.str() + " asks for the latter"},
                 "Add " + k_folder + " to LD_LIBRARY_PATH.",
                 library_path_fix(context, {k_folder})});
}

}  // namespace

void check_wsl(Context& context) {
  if (!context.facts.wsl) {
    return;
  }
  check_linux_driver(context);
  if (!context.has_card) {
    return;
  }
  if (context.probe.type(k_folder + "/libcuda.so.1") == FileType::regular) {
    context.note("ldconfig may warn that " + k_folder +
                 "/libcuda.so.1 is not a symbolic link (wsl-libcuda-not-symlink). Windows ships it "
                 "so, and it does no harm.");
  }
  if (!context.cuda_starts && !context.probe.list("/dev").empty() &&
      !context.probe.has("/dev/dxg")) {
    context.found(
        {"wsl-gpu-blocked", {"Windows lends NVIDIA's libraries, and /dev/dxg is missing"}});
  }
  check_bare_name(context);
}

}  // namespace provision::doctor
