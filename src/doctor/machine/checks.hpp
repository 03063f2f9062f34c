#pragma once

#include "doctor/machine/context.hpp"
#include "util/text.hpp"

// Each check adds its findings and notes to the context. examine.cpp gives their order.
namespace provision::doctor {

void check_package_managers(Context& context);
void check_kernel_module(Context& context);
void check_wsl(Context& context);
void check_driver(Context& context);
void check_card_count(Context& context);
void check_cards(Context& context);
void check_libraries(Context& context);
void check_binaries(Context& context);
void check_dlls(Context& context);
void check_compilers(Context& context);
void check_python_packages(Context& context);
void check_shared_memory(Context& context);
void check_jupyter(Context& context);
void check_recipe(Context& context);

void take_inventories(Context& context);

// Returns the major version of the gcc that `program` is or links to. Other compilers have none.
std::optional<uint64_t> gcc_major(const host::Probe& probe, const Path& program);

// Returns the id of the finding for a missing library, such as "cudnn-missing".
std::string missing_library_id(const std::string& library);
// Returns the extra advice for a missing or old Windows driver. Linux's own driver needs none.
std::string driver_remedy(const Facts& facts);

// Adds the fix that installs the torchvision of the installed torch, if the catalog knows it.
void pin_torchvision(Fault& fault, const Context& context, const Python& python);
// Returns a fix that puts folders on the conda environment's library path, if there is one.
std::vector<AutoFix> library_path_fix(const Context& context, const Strings& folders);

// This gathers the missing libraries or DLLs of one finding.
struct Lack {
  Strings evidence;
  Strings folders;     // These folders hold some of them.
  std::string absent;  // This must be installed for the others.

  // `folder` is empty if no folder has the library, and then `source` must be installed.
  void add(std::string sentence, const std::string& folder, const std::string& source) {
    evidence.push_back(std::move(sentence));
    if (folder.empty()) {
      absent = source;
    } else {
      add_once(folders, folder);
    }
  }
};

}  // namespace provision::doctor
