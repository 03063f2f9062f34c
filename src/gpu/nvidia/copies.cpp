#include <fmt/core.h>

#include "gpu/nvidia/answers.hpp"
#include "gpu/nvidia/checks.hpp"

namespace provision::verify {
namespace {

size_t words_to_copy(const Card& card, Depth depth) {
  const auto wanted = by_depth<size_t>(depth, 1U << 23U, 1U << 26U, 1U << 28U);
  return std::min(wanted, card.room(depth) / 2) / sizeof(uint32_t);
}

// Leaves `from`'s context current.
double copy_to_peer(const Card& from, const Card& to, bool is_direct, size_t words) {
  const Driver& driver = from.driver();
  const Words sent = random_words(words, from.number() * 1000 + to.number());
  driver.call(k_enter_context, to.context());
  const Buffer target(driver, words);
  driver.call(k_synchronize);
  driver.call(k_enter_context, from.context());
  const Buffer source(driver, sent);
  if (is_direct) {
    driver.call(k_reach_peer, to.context(), 0);
  }
  const size_t bytes = words * sizeof(uint32_t);
  const double seconds = from.time([&] {
    driver.call(k_copy_to_peer, target.address(), to.context(), source.address(), from.context(),
                bytes);
  });
  // A card can have only eight peers at a time.
  if (is_direct) {
    driver.call(k_leave_peer, to.context());
  }
  driver.call(k_enter_context, to.context());
  driver.call(k_synchronize);
  const Words received = target.read<uint32_t>();
  driver.call(k_enter_context, from.context());
  if (received != sent) {
    throw Error(fmt::format("what was copied to gpu{} did not arrive as it was sent", to.number()),
                is_direct ? "an IOMMU or the PCI bridges' ACS may break direct copies" : "");
  }
  return giga_rate(static_cast<double>(bytes), seconds);
}

}  // namespace

Pass check_host_copies(const Card& card, Depth depth) {
  const Driver& driver = card.driver();
  const Words sent = random_words(words_to_copy(card, depth), card.number());
  const size_t bytes = sent.size() * sizeof(uint32_t);
  void* pinned = nullptr;  // The memory is freed when the process ends.
  driver.call(k_allocate_pinned, &pinned, bytes);
  const std::span staging(static_cast<uint32_t*>(pinned), sent.size());
  const Buffer buffer(driver, sent.size());

  std::ranges::copy(sent, staging.begin());
  const double up =
      giga_rate(static_cast<double>(bytes),
                card.time([&] { driver.call(k_upload, buffer.address(), pinned, bytes); }));
  std::ranges::fill(staging, k_unwritten);
  const double down =
      giga_rate(static_cast<double>(bytes),
                card.time([&] { driver.call(k_download, pinned, buffer.address(), bytes); }));
  require_equal(staging, sent);
  return {fmt::format("{} to the card at {} GB/s, and back at {}", format_size(bytes), up, down),
          {{"upload_gb_per_s", up}, {"download_gb_per_s", down}}};
}

Pass check_peer_copies(const Card& from, const std::vector<Card>& all, Depth depth) {
  Pass pass;
  Strings copies;
  for (const auto& to : all) {
    if (to.number() == from.number()) {
      continue;
    }
    int is_direct = 0;
    from.driver().call(k_can_reach_peer, &is_direct, from.device(), to.device());
    const double rate = copy_to_peer(
        from, to, is_direct != 0, std::min(words_to_copy(from, depth), words_to_copy(to, depth)));
    copies.push_back(fmt::format("to gpu{} {} GB/s{}", to.number(), rate,
                                 is_direct != 0 ? "" : " through the host"));
    pass.figures[fmt::format("gpu{}_gb_per_s", to.number())] = rate;
  }
  pass.detail = join(copies, ", ");
  return pass;
}

}  // namespace provision::verify
