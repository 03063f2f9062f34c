#include "gpu/nvidia/card.hpp"

#include <fmt/core.h>

#include "gpu/nvidia/cuda_error.hpp"
#include "gpu/nvidia/kernel_sizes.hpp"
#include "gpu/nvidia/ptx.hpp"

namespace provision::verify {
namespace {

constexpr int k_option_error_log = 5;
constexpr int k_option_error_log_size = 6;
constexpr size_t k_gibibyte = size_t{1} << 30U;

Handle open_context(const Driver& driver, Device device) {
  const auto mode = static_cast<ComputeMode>(driver.attribute(Attribute::compute_mode, device));
  if (mode == ComputeMode::prohibited) {
    throw Error("the card's compute mode prohibits all work",
                "an administrator can change that with `nvidia-smi -c DEFAULT`");
  }
  try {
    Handle context = nullptr;
    driver.call(k_retain_context, &context, device);
    return context;
  } catch (const CudaError& error) {
    if (error.is_out_of_memory()) {
      throw Busy("other programs hold all of the card's memory");
    }
    if (error.is_unavailable() && mode == ComputeMode::exclusive) {
      throw Busy("another program holds the card, which is in exclusive mode");
    }
    throw;
  }
}

}  // namespace

Card::Card(const Driver& driver, int number)
    : m_driver(driver),
      m_number(number),
      m_device(driver.device(number)),
      m_context(open_context(driver, m_device)) {
  driver.call(k_enter_context, m_context);
  driver.call(k_get_free_memory, &m_free, &m_total);
  // An integrated GPU counts the system's caches as used.
  if (m_free < m_total / 10 && driver.attribute(Attribute::integrated, m_device) == 0) {
    throw Busy(fmt::format("other programs leave only {} of the card's {}", format_size(m_free),
                           format_size(m_total)));
  }
  for (auto& event : m_events) {
    driver.call(k_create_event, &event, 0);
  }
}

size_t Card::room(Depth depth) const {
  // A card that limits a kernel's time has a display.
  const bool is_shared = m_driver.attribute(Attribute::kernel_time_limit, m_device) != 0 ||
                         m_driver.attribute(Attribute::integrated, m_device) != 0 ||
                         m_free < m_total / 10 * 8;
  return by_depth(depth, std::min(m_free / 4, k_gibibyte), std::min(m_free / 2, 4 * k_gibibyte),
                  is_shared ? m_free / 2 : m_free / 10 * 9);
}

void Card::load_kernels() {
  const int capability = m_driver.attribute(Attribute::major, m_device) * 10 +
                         m_driver.attribute(Attribute::minor, m_device);
  std::string first_refusal;
  for (const auto& ptx : ptx_candidates(capability)) {
    std::array<char, 2048> log{};
    std::array options{k_option_error_log, k_option_error_log_size};
    std::array<uintptr_t, 2> values{reinterpret_cast<uintptr_t>(log.data()), log.size() - 1};
    try {
      m_driver.call(k_load_module, &m_module, ptx.c_str(), options.size(), options.data(),
                    values.data());
      return;
    } catch (const CudaError& error) {
      if (!error.is_refused_ptx()) {
        throw;
      }
      if (first_refusal.empty()) {
        const std::string said = join(split_words(log.data()), " ");
        first_refusal = explain(error) + (said.empty() ? "" : "; its compiler said: " + said);
      }
    }
  }
  throw Error(first_refusal);
}

Handle Card::kernel(const char* name) const {
  Handle found = nullptr;
  m_driver.call(k_get_kernel, &found, m_module, name);
  return found;
}

void Card::launch_with(Handle kernel, unsigned blocks, void** arguments) const {
  m_driver.call(k_launch, kernel, blocks, 1, 1, k_block_size, 1, 1, 0, nullptr, arguments, nullptr);
}

double Card::time(const std::function<void()>& work) const {
  constexpr int k_rounds = 3;
  work();  // This first call loads its code, and keeps the card busy while the rest is queued.
  m_driver.call(k_record_event, m_events[0], nullptr);
  for (int round = 0; round < k_rounds; ++round) {
    work();
  }
  m_driver.call(k_record_event, m_events[1], nullptr);
  m_driver.call(k_synchronize);
  float milliseconds = 0;
  m_driver.call(k_milliseconds_between, &milliseconds, m_events[0], m_events[1]);
  // The clock ticks about twice a microsecond.
  return std::max(milliseconds / 1e3, 1e-6) / k_rounds;
}

Buffer::Buffer(const Driver& driver, size_t words) : m_driver(driver), m_words(words) {
  try {
    driver.call(k_allocate, &m_address, words * sizeof(uint32_t));
  } catch (const CudaError& error) {
    if (error.is_out_of_memory()) {
      throw Busy("other programs took the card's memory during the check");
    }
    throw;
  }
  driver.call(k_set_words, m_address, k_unwritten, words);
}

Buffer::~Buffer() {
  try {
    m_driver.call(k_free, m_address);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call reports it.
  }
}

}  // namespace provision::verify
