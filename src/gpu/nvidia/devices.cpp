// This file reports what NVIDIA's sample deviceQuery prints.

#include <fmt/core.h>

#include <cmath>

#include "gpu/nvidia/card.hpp"
#include "gpu/nvidia/cuda_error.hpp"

namespace provision::verify {
namespace {

struct Property {
  const char* name;
  int attribute;  // The number is from cuda.h.
};

constexpr auto k_properties = std::to_array<Property>({
    {"max_threads_per_block", 1},
    {"max_block_x", 2},
    {"max_block_y", 3},
    {"max_block_z", 4},
    {"max_grid_x", 5},
    {"max_grid_y", 6},
    {"max_grid_z", 7},
    {"shared_bytes_per_block", 8},
    {"constant_bytes", 9},
    {"warp_size", 10},
    {"max_pitch_bytes", 11},
    {"registers_per_block", 12},
    {"clock_khz", 13},
    {"texture_alignment", 14},
    {"multiprocessors", 16},
    {"kernel_time_limit", 17},
    {"integrated", 18},
    {"maps_host_memory", 19},
    {"compute_mode", 20},
    {"max_texture_1d", 21},
    {"max_texture_2d_width", 22},
    {"max_texture_2d_height", 23},
    {"max_texture_3d_width", 24},
    {"max_texture_3d_height", 25},
    {"max_texture_3d_depth", 26},
    {"max_layered_texture_2d_width", 27},
    {"max_layered_texture_2d_height", 28},
    {"max_layered_texture_2d_layers", 29},
    {"surface_alignment", 30},
    {"concurrent_kernels", 31},
    {"ecc", 32},
    {"pci_bus", 33},
    {"pci_device", 34},
    {"tcc_driver", 35},
    {"memory_clock_khz", 36},
    {"memory_bus_bits", 37},
    {"l2_cache_bytes", 38},
    {"max_threads_per_multiprocessor", 39},
    {"copy_engines", 40},
    {"unified_addressing", 41},
    {"max_layered_texture_1d_width", 42},
    {"max_layered_texture_1d_layers", 43},
    {"pci_domain", 50},
    {"capability_major", 75},
    {"capability_minor", 76},
    {"shared_bytes_per_multiprocessor", 81},
    {"managed_memory", 83},
    {"compute_preemption", 90},
    {"cooperative_launch", 95},
    {"cooperative_multi_device_launch", 96},
});

std::map<std::string, double> properties_of(const Driver& driver, Device device) {
  std::map<std::string, double> figures;
  for (const auto& property : k_properties) {
    try {
      figures[property.name] = driver.attribute(static_cast<Attribute>(property.attribute), device);
    } catch (const CudaError& error) {
      if (!error.is_invalid_value()) {  // An older driver gives that error for a newer property.
        throw;
      }
    }
  }
  return figures;
}

}  // namespace

Pass describe_device(const Driver& driver, int number) {
  const Device device = driver.device(number);
  const auto get = [&](Attribute attribute) { return driver.attribute(attribute, device); };
  std::array<char, 256> name{};
  size_t bytes = 0;
  driver.call(k_get_name, name.data(), name.size() - 1, device);
  driver.call(k_get_total_memory, &bytes, device);

  Pass pass{.figures = properties_of(driver, device)};
  const double rated = std::round(driver.rated_bandwidth(device) / 1e9);
  pass.figures["memory_bytes"] = static_cast<double>(bytes);
  pass.figures["rated_gb_per_s"] = rated;
  pass.detail = fmt::format(
      "{}, compute capability {}.{}, {} multiprocessors, {}{} at {} GB/s, PCI {:04x}:{:02x}:{:02x}",
      name.data(), get(Attribute::major), get(Attribute::minor), get(Attribute::multiprocessors),
      format_size(bytes), get(Attribute::ecc) != 0 ? " with ECC" : "", rated,
      get(Attribute::pci_domain), get(Attribute::pci_bus), get(Attribute::pci_device));
  return pass;
}

Pass describe_peers(const Driver& driver, int number, int count) {
  Pass pass{"direct access to"};
  for (int other = 0; other < count; ++other) {
    int can_reach = 0;
    if (other != number) {
      driver.call(k_can_reach_peer, &can_reach, driver.device(number), driver.device(other));
      pass.figures[fmt::format("gpu{}", other)] = can_reach;
    }
    const char* answer = can_reach != 0 ? "yes" : "no";
    pass.detail += fmt::format("  gpu{}: {:3}", other, other == number ? "-" : answer);
  }
  pass.detail = trim(pass.detail);
  return pass;
}

}  // namespace provision::verify
