// These checks judge the faults that the driver has logged since the boot.

#include <fmt/core.h>

#include "host/kernel_log.hpp"
#include "verify/health/health.hpp"
#include "verify/health/symptoms.hpp"

namespace provision::verify {
namespace {

// A reset leaves no trace in the log, so an administrator writes this there, with the address.
constexpr std::string_view k_reset_mark = "provision reset ";
constexpr uint64_t k_recovery_changed = 154;

// A message counts only from its start, since others quote text that any user can choose.
//
//   NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.
//   nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up
struct LoggedXid {
  std::string slot;
  uint64_t code = 0;
  bool is_switch = false;
  std::string rest;

  static std::optional<LoggedXid> parse(std::string_view message) {
    const bool is_switch = message.starts_with("nvidia-nvswitch") && contains(message, ": SXid (");
    if (!is_switch && !message.starts_with("NVRM: Xid (")) {
      return std::nullopt;
    }
    const size_t open = message.find('(') + 1;
    const size_t close = message.find("): ", open);
    if (close == std::string_view::npos) {
      return std::nullopt;
    }
    const std::string_view rest = message.substr(close + 3);
    const auto code = parse_number(rest.substr(0, rest.find(',')));
    const std::string address = replace_all(message.substr(open, close - open), "PCI:", "");
    return code ? std::optional(LoggedXid{host::slot_of(to_lower(address)), *code, is_switch,
                                          std::string(rest)})
                : std::nullopt;
  }

  // NVLink's errors read "149, NETIR_LINK_EVT Fatal XC0 i0 Link 08 (...)", after any process name.
  [[nodiscard]] bool is_fatal() const {
    return is_switch ? contains(rest, ", Fatal,")
                     : trim(rest.substr(0, rest.rfind(" XC"))).ends_with(" Fatal");
  }

  // The text reads "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"
  [[nodiscard]] std::optional<Recovery> recovery() const {
    constexpr std::string_view k_to = ") to 0x";
    const size_t at = rest.rfind(k_to);
    if (is_switch || code != k_recovery_changed || at == std::string::npos) {
      return std::nullopt;
    }
    const size_t start = at + k_to.size();
    const auto number = parse_number(rest.substr(start, rest.find(' ', start) - start), 16);
    return number ? std::optional(static_cast<Recovery>(*number)) : std::nullopt;
  }
};

// This is what the log holds against one device since its last reset.
struct DeviceLog {
  std::map<uint64_t, bool> codes;  // Each says whether it was ever called fatal.
  bool is_switch = false;
  std::optional<Recovery> recovery;  // The driver asked for this after its last other Xid.
};

std::map<std::string, DeviceLog> logs_by_slot(const Strings& messages) {
  std::map<std::string, DeviceLog> logs;
  for (const auto& message : messages) {
    const auto xid = LoggedXid::parse(message);
    if (!xid) {
      logs.erase(host::slot_of(to_lower(trim(message.substr(k_reset_mark.size())))));
      continue;
    }
    DeviceLog& log = logs[xid->slot];
    log.is_switch = xid->is_switch;
    if (const auto asked = xid->recovery()) {
      log.recovery = asked;
    } else {
      log.codes[xid->code] |= xid->is_fatal();
      log.recovery = log.recovery == Recovery::none ? std::nullopt : log.recovery;
    }
  }
  return logs;
}

const Value* xid_row(uint64_t code, const stack::Catalog& catalog) {
  const auto& rows = catalog.rows("xids");
  const auto row = std::ranges::find_if(rows, [&](const Value& each) {
    return includes(each["codes"].texts(), std::to_string(code));
  });
  return row == rows.end() ? nullptr : &*row;
}

std::string reset_advice(const std::string& address) {
  return fmt::format(
      "reset it, once idle, with `nvidia-smi --gpu-reset -i {0}`, and record that with "
      "`echo {1}{0} > /dev/kmsg`",
      address, k_reset_mark);
}

// The driver's word, where it gives one, outranks the log: it knows whether a reset has happened.
void judge_xids(Symptoms& symptoms, const HealthCard& card, const DeviceLog& log,
                const Request& request) {
  const auto live = card.nvml.is_complete() ? card.nvml.number("recovery_action") : std::nullopt;
  const auto recovery = live ? std::optional(static_cast<Recovery>(*live)) : log.recovery;
  const auto fail = [&](Repair action, const std::string& said) {
    symptoms.fail(action, said, action == Repair::reset ? reset_advice(card.address) : "");
  };
  if (!live && recovery && recovery != Recovery::none) {
    const bool needs_reboot = recovery == Recovery::reboot || recovery == Recovery::system_reboot;
    fail(needs_reboot ? Repair::reboot : Repair::reset, "Xid 154 (the driver asks for recovery)");
  }
  for (const auto& [code, is_fatal] : log.codes) {
    const Value* row = xid_row(code, *request.catalog);
    if (row == nullptr) {
      symptoms.warn(Repair::none, fmt::format("Xid {} (not in the catalog)", code));
      continue;
    }
    const std::string& effect = (*row)["effect"].text;
    const Repair action = action_named((*row)["action"].text);
    const std::string said = fmt::format("Xid {} ({})", code, (*row)["meaning"].text);
    const bool stops_work = effect == "fail" || (effect == "fail_if_fatal" && is_fatal);
    if (stops_work && recovery == Recovery::none && action != Repair::replace) {
      symptoms.warn(Repair::none, said + ", from which the driver says that it has recovered");
    } else if (stops_work) {
      fail(action, said);
    } else if (effect != "none") {
      symptoms.warn(effect == "warn" ? action : Repair::none, said);
    }
  }
}

Check switch_check(const std::string& slot, const DeviceLog& log) {
  Symptoms symptoms("health.switch." + slot, slot + ".0");
  for (const auto& [code, is_fatal] : log.codes) {
    if (is_fatal) {
      symptoms.fail(Repair::reboot, fmt::format("the NVSwitch has had the fatal SXid {}", code),
                    "reboot, and replace the board if it happens again");
    } else {
      symptoms.warn(Repair::none, fmt::format("the NVSwitch has had SXid {}", code));
    }
  }
  return symptoms.or_pass("");
}

}  // namespace

Checks kernel_log_checks(const std::vector<HealthCard>& cards, const Request& request) {
  Symptoms whole("health.log");
  if (has_windows_driver(request.facts)) {
    return {whole.or_skip("Windows has the driver's Xids, in its Event Viewer")};
  }
  const host::KernelLog kernel = host::read_kernel_log([](std::string_view message) {
    return message.starts_with(k_reset_mark) || LoggedXid::parse(message);
  });
  auto logs = logs_by_slot(kernel.messages);
  Checks checks;
  const auto judge = [&](const HealthCard& card, const DeviceLog& log) {
    Symptoms symptoms(card.id + ".xid", card.address);
    judge_xids(symptoms, card, log, request);
    const Check check = symptoms.or_pass(log.codes.empty() ? "no Xid since the boot or a reset"
                                                           : "only applications' own Xids");
    if (check.status != CheckStatus::pass || (kernel.gap.empty() && card.is_asked)) {
      checks.push_back(check);
    }
  };
  for (const auto& card : cards) {
    const auto entry = logs.extract(host::slot_of(card.address));
    judge(card, entry ? entry.mapped() : DeviceLog{});
  }
  // A card that has left the bus is in no other list. With no bus in sight, it may be another's.
  for (const auto& [slot, log] : logs) {
    if (log.is_switch) {
      checks.push_back(switch_check(slot, log));
    } else if (!request.facts.gpus.empty()) {
      judge({.id = "health.gone." + slot, .address = slot + ".0", .is_asked = false}, log);
    }
  }
  if (!kernel.gap.empty()) {
    whole.unknown("Xids since the boot: " + kernel.gap);
    checks.push_back(whole.or_pass(""));
  }
  return checks;
}

}  // namespace provision::verify
