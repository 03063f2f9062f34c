#pragma once

#include "doctor/machine/context.hpp"

// Each adds its findings and notes to the context. examine.cpp gives their order.
namespace provision::doctor {

void check_package_managers(Context& context);
void check_kernel_module(Context& context);
void check_wsl(Context& context);
void check_driver(Context& context);
void check_card_count(Context& context);
void check_cards(Context& context);
void check_libraries(Context& context);
void check_dlls(Context& context);
void check_compilers(Context& context);
void check_python_packages(Context& context);
void check_jupyter(Context& context);
void check_recipe(Context& context);

void take_inventories(Context& context);

// Of the gcc that `program` is or leads to. Unset for any other compiler.
std::optional<uint64_t> gcc_major(const host::Probe& probe, const Path& program);

// The finding for a library that is not found: "cudnn-missing".
std::string missing_library_id(const std::string& library);
// What follows the fix of a missing or old driver that is Windows's. Empty for Linux's own.
std::string driver_remedy(const Facts& facts);

// Puts folders on the library path of the context's conda environment. None if it has none.
std::vector<AutoFix> library_path_fix(const Context& context, const Strings& folders);

}  // namespace provision::doctor
