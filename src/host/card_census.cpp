#include "host/card_census.hpp"

#include <fmt/core.h>

namespace provision::host {
namespace {

constexpr const char* k_left_out = "is left out by CUDA_VISIBLE_DEVICES";
constexpr const char* k_not_given = "was not given to this container";

// Enroot and bubblewrap leave none of a container's usual marks, but they too mount the nodes in.
bool is_given_its_nodes(const Probe& probe, const Facts& facts) {
  return facts.container ||
         contains(probe.start("/proc/self/mountinfo", SIZE_MAX), " /dev/nvidiactl ");
}

// This is what CUDA_VISIBLE_DEVICES asks for on a machine with that many cards.
struct VisibleDevices {
  size_t count = 0;
  size_t reach = 0;  // This is one more than its highest index.

  // CUDA reads the list up to its first entry that is no card.
  static VisibleDevices parse(const std::string& value, size_t cards) {
    VisibleDevices asked;
    Strings seen;
    for (const auto& part : split(value, ',')) {
      const std::string entry(trim(part));
      const auto index = parse_number(entry);
      const bool is_card =
          index ? *index < cards : entry.starts_with("GPU-") || entry.starts_with("MIG-");
      if (!is_card || includes(seen, entry)) {
        break;
      }
      seen.push_back(entry);
      asked = {seen.size(), std::max<size_t>(asked.reach, index ? *index + 1 : 0)};
    }
    return asked;
  }
};

// Every card starts as missing, and each stage accounts for some of those that still are.
class Census {
 public:
  Census(const Probe& probe, const Facts& facts, const CudaView& view)
      : m_probe(probe), m_facts(facts), m_view(view) {
    for (const auto& card : bus_cards(probe, facts)) {
      m_cards.push_back({card});
    }
  }

  std::vector<CountedCard> take(const FindMisfit& find_misfit) {
    const size_t listed_strays = match(m_view.listed, CardState::listed, "");
    for (auto* each : missing()) {
      examine(*each, find_misfit);
    }
    const size_t hidden_strays = match(hidden_by_variable(), CardState::left_out, k_left_out);
    excuse_by_nodes(listed_strays + hidden_strays);
    place_strays(listed_strays, CardState::listed, "");
    place_strays(hidden_strays, CardState::left_out, k_left_out);
    excuse_by_mig();
    for (auto* each : missing()) {
      explain_absence(*each);
    }
    excuse_by_variable();
    return m_cards;
  }

 private:
  // The cards that show a fault come first.
  std::vector<CountedCard*> missing() {
    std::vector<CountedCard*> found;
    for (const bool shows_fault : {true, false}) {
      for (auto& each : m_cards) {
        if (each.state == CardState::missing && each.reason.empty() != shows_fault) {
          found.push_back(&each);
        }
      }
    }
    return found;
  }

  static void settle(CountedCard& each, CardState state, std::string reason,
                     std::string remedy = {}) {
    each = {each.card, state, std::move(reason), std::move(remedy)};
  }

  // Returns how many slots match no card, as when a sandbox or Windows numbers the bus differently.
  size_t match(const Strings& slots, CardState state, const std::string& reason) {
    size_t strays = 0;
    for (const auto& slot : slots) {
      const auto is_there = [&](const CountedCard& each) {
        return slot_of(each.card.gpu.address) == slot;
      };
      const auto free = std::ranges::find_if(m_cards, [&](const CountedCard& each) {
        return is_there(each) && each.state == CardState::missing;
      });
      if (free != m_cards.end()) {
        settle(*free, state, reason);
      } else if (std::ranges::none_of(m_cards, is_there)) {
        ++strays;
      }
    }
    return strays;
  }

  void examine(CountedCard& each, const FindMisfit& find_misfit) const {
    const BusCard& card = each.card;
    const auto fault = [&](const std::string& reason, const std::string& remedy) {
      settle(each, CardState::missing, reason, remedy);
    };
    if (keeps_for_guests(card.driver)) {
      settle(each, CardState::withheld, "is kept for virtual machines by " + card.driver);
    } else if (card.excluded) {
      settle(each, CardState::withheld, "is excluded by NVreg_ExcludedGpus");
    } else if (includes(m_view.denied, card.node)) {
      settle(each, CardState::withheld,
             "is withheld by a device cgroup or the mode of " + card.node);
    } else if (const auto misfit = find_misfit(card.gpu); misfit && misfit->is_outdated) {
      settle(each, CardState::unsupported, misfit->reason);
    } else if (misfit) {
      fault(misfit->reason, "install such a driver");
    } else if (has_fallen_off(m_probe, card.gpu.address)) {
      fault("no longer answers on the PCI bus",
            "power the machine off and on, and if it happens again check the card's seat, power "
            "and cooling");
    } else if (card.driver.empty()) {
      fault("has no kernel driver",
            "read the NVRM lines of `sudo dmesg`, and check Above 4G Decoding in the firmware");
    } else if (card.driver != "nvidia") {
      fault("is held by the kernel driver " + card.driver,
            "blacklist that driver, rebuild the initramfs and reboot");
    }
  }

  Strings hidden_by_variable() {
    if (!m_view.visible_devices || missing().empty()) {
      return {};
    }
    const auto all = m_view.list_all();
    m_is_blind = !all;
    Strings hidden = all.value_or(Strings{});
    for (const auto& slot : m_view.listed) {
      if (const auto found = std::ranges::find(hidden, slot); found != hidden.end()) {
        hidden.erase(found);
      }
    }
    return hidden;
  }

  // Counts the usable nodes that no card is known to have, less one for each card that CUDA has and
  // whose node is unknown.
  [[nodiscard]] size_t spare_nodes() const {
    Strings nodes = card_nodes(m_probe);
    std::erase_if(nodes, [&](const std::string& node) { return includes(m_view.denied, node); });
    size_t taken = 0;
    for (const auto& each : m_cards) {
      std::erase(nodes, each.card.node);
      const bool is_in_use = each.state == CardState::listed || each.state == CardState::left_out;
      taken += each.card.node.empty() && is_in_use ? 1 : 0;
    }
    return nodes.size() - std::min(taken, nodes.size());
  }

  // A container has nodes only for its own cards. Where /proc does not say which node is a card's,
  // the nodes are counted instead.
  void excuse_by_nodes(size_t strays) {
    if (missing().empty()) {
      return;
    }
    const bool is_container = is_given_its_nodes(m_probe, m_facts);
    const bool knows_nodes = std::ranges::any_of(
        m_cards, [](const CountedCard& each) { return !each.card.node.empty(); });
    if (!is_container && (knows_nodes || m_view.denied.empty())) {
      return;
    }
    size_t owed = std::max(spare_nodes(), strays);
    for (auto* each : missing()) {
      const std::string& node = each->card.node;
      if (node.empty() && owed > 0) {
        --owed;
      } else if (node.empty() || !m_probe.has(node)) {
        m_is_guessing = m_is_guessing || node.empty();
        settle(*each, CardState::withheld,
               is_container ? k_not_given : "is withheld by a device cgroup");
      }
    }
  }

  void place_strays(size_t strays, CardState state, const std::string& reason) {
    for (auto cards = missing(); strays > 0 && !cards.empty(); --strays, cards.pop_back()) {
      settle(*cards.back(), state, reason);
      m_is_guessing = true;
    }
  }

  // A process that has a MIG instance is not shown the other cards. Opening a card's node makes the
  // driver start it, which tells a working one from a dead one.
  void excuse_by_mig() {
    const bool has_instance = std::ranges::any_of(m_cards, [](const CountedCard& each) {
      return each.card.partitioned &&
             (each.state == CardState::listed || each.state == CardState::left_out);
    });
    std::vector<CountedCard*> hidden;
    Strings nodes;
    for (auto* each : missing()) {
      if (each->reason.empty() && (has_instance || each->card.partitioned)) {
        hidden.push_back(each);
        if (!each->card.node.empty() && m_probe.has(each->card.node)) {
          nodes.push_back(each->card.node);
        }
      }
    }
    const auto errors =
        nodes.empty() ? std::map<std::string, std::string>{} : m_view.try_nodes(nodes);
    for (auto* each : hidden) {
      if (const auto error = errors.find(each->card.node); error != errors.end()) {
        each->reason = fmt::format("does not start ({})", error->second);
      } else {
        settle(*each, CardState::withheld, "is hidden from a process that has a MIG instance");
      }
    }
  }

  void explain_absence(CountedCard& each) const {
    if (each.reason.empty()) {
      each.reason = m_is_guessing || m_is_blind ? "is not listed, or else another card is not"
                                                : "is not listed";
    }
    if (each.remedy.empty()) {
      each.remedy = m_facts.is_windows()
                        ? "look at the card in Device Manager, and restart"
                        : "read the NVRM and Xid lines of `sudo dmesg`, see that `nvidia-smi` does "
                          "not show it in MIG mode with no instance, and reboot";
    }
  }

  // A card that drops out renumbers those after it, so an index at or above its own asks for it.
  void excuse_by_variable() {
    if (!m_view.visible_devices) {
      return;
    }
    std::vector<CountedCard*> numbered;
    for (auto& each : m_cards) {
      if (each.state != CardState::withheld && each.state != CardState::unsupported) {
        numbered.push_back(&each);
      }
    }
    const auto asked = VisibleDevices::parse(*m_view.visible_devices, numbered.size());
    if (m_view.listed.size() < asked.count) {
      return;
    }
    for (size_t i = m_is_blind ? 0 : asked.reach; i < numbered.size(); ++i) {
      if (numbered[i]->state == CardState::missing) {
        numbered[i]->state = CardState::doubtful;
      }
    }
  }

  const Probe& m_probe;
  const Facts& m_facts;
  const CudaView& m_view;
  std::vector<CountedCard> m_cards;
  bool m_is_blind = false;     // CUDA does not start without CUDA_VISIBLE_DEVICES.
  bool m_is_guessing = false;  // It is known how many cards are missing, but not which.
};

}  // namespace

std::string CountedCard::str() const {
  return fmt::format("the card at {}{} {}", card.gpu.address,
                     card.gpu.name.empty() ? "" : " (" + card.gpu.name + ")", reason);
}

std::vector<CountedCard> take_census(const Probe& probe, const Facts& facts, const CudaView& view,
                                     const FindMisfit& find_misfit) {
  return Census(probe, facts, view).take(find_misfit);
}

}  // namespace provision::host
