#pragma once

#include "doctor/machine/scene.hpp"

// Each adds its findings and notes to the scene. examine.cpp gives their order.
namespace provision::doctor {

void check_package_managers(Scene& scene);
void check_kernel_module(Scene& scene);
void check_wsl(Scene& scene);
void check_driver(Scene& scene);
void check_card_count(Scene& scene);
void check_cards(Scene& scene);
void check_libraries(Scene& scene);
void check_dlls(Scene& scene);
void check_compilers(Scene& scene);
void check_python_packages(Scene& scene);
void check_jupyter(Scene& scene);
void check_recipe(Scene& scene);

void take_inventories(Scene& scene);

// Of the gcc that `program` is or leads to. Unset for any other compiler.
std::optional<uint64_t> gcc_major(const host::Probe& probe, const Path& program);

// The finding for a library that is not found: "cudnn-missing".
std::string missing_library_id(const std::string& library);
// What follows the fix of a missing or old driver that is Windows's. Empty for Linux's own.
std::string driver_remedy(const Facts& facts);

// Puts folders on the library path of the scene's conda environment. None if it has none.
std::vector<Mend> library_path_mend(const Scene& scene, const Strings& folders);

}  // namespace provision::doctor
