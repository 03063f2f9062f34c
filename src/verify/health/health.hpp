#pragma once

#include "verify/health/readings.hpp"
#include "verify/runner.hpp"

// The stage `health` only reads: NVML in a child process, /sys and the kernel's log.
namespace provision::verify {

struct HealthCard {
  std::string id;       // An example is "card3". The cards are numbered in the order of the bus.
  std::string address;  // An example is "0000:04:00.0".
  // Verification knows no state if CUDA did not start, or there is no bus.
  std::optional<host::CardState> state;
  bool is_listed = false;       // CUDA lists it, or one of its MIG instances.
  bool is_partitioned = false;  // It is in MIG mode.
  bool is_silent = false;       // It no longer answers on the bus.
  bool is_asked = true;  // NVML is not asked about a card that is known to be out of its reach.
  Readings nvml;

  // Others have the card, so its faults stop no work here, and only warn.
  [[nodiscard]] bool is_left_out() const;
};

struct Health {
  std::vector<HealthCard> cards;
  Checks checks;
};

// `driver` is the report of the driver's probe, and `census` is empty unless that started. A
// machine with no card and no expectation gets no check.
Health check_health(const Report& driver, const std::vector<host::CountedCard>& census,
                    const Request& request);

Job nvml_job(const std::string& address, const Request& request);

// These functions are the parts of the stage.

// Returns what NVML says of the card, with its state first.
Checks card_health_checks(const HealthCard& card, const Request& request);
Check pcie_check(const HealthCard& card, const Request& request);
Check nvlink_check(const HealthCard& card, const std::vector<HealthCard>& all, bool has_switch,
                   const Request& request);
Checks kernel_log_checks(const std::vector<HealthCard>& cards, const Request& request);
Checks acs_checks(const std::vector<HealthCard>& cards, const Request& request);
Checks infiniband_checks(const Request& request);

// Adds `gpuN.bandwidth` after each `gpuN.memory` that read at under half of the rated speed.
// `measure` runs that GPU's kernels again.
void judge_bandwidth(Checks& kernels, const Checks& devices, const Strings& slots,
                     const Health& health, const Request& request,
                     const std::function<Report(size_t)>& measure);

}  // namespace provision::verify
