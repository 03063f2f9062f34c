#pragma once

#include <array>

#include "gpu/nvidia/driver.hpp"
#include "verify/report.hpp"

namespace provision::verify {

// This is a GPU, with a context that lasts as long as the process.
class Card {
 public:
  // Enters the context. Throws Busy if others occupy the card.
  Card(const Driver& driver, int number);

  [[nodiscard]] const Driver& driver() const { return m_driver; }
  [[nodiscard]] int number() const { return m_number; }
  [[nodiscard]] Device device() const { return m_device; }
  [[nodiscard]] Handle context() const { return m_context; }
  [[nodiscard]] size_t free_bytes() const { return m_free; }
  [[nodiscard]] size_t total_bytes() const { return m_total; }
  // Returns the bytes that a check may take. The rest is left to others.
  [[nodiscard]] size_t room(Depth depth) const;

  // Has the driver compile the PTX.
  void load_kernels();
  [[nodiscard]] Handle kernel(const char* name) const;

  template <typename... Arguments>
  void launch(Handle kernel, unsigned blocks, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    launch_with(kernel, blocks, pointers.data());
  }

  // Does `work` several times. Returns the seconds of one, by the card's own clock.
  [[nodiscard]] double time(const std::function<void()>& work) const;

 private:
  void launch_with(Handle kernel, unsigned blocks, void** arguments) const;

  const Driver& m_driver;
  int m_number;
  Device m_device;
  Handle m_context = nullptr;
  Handle m_module = nullptr;
  std::array<Handle, 2> m_events{};
  size_t m_free = 0;
  size_t m_total = 0;
};

// Memory holds this before a kernel writes to it. As a float it is not a number.
inline constexpr uint32_t k_unwritten = 0xffc0dead;

// A buffer holds words of a card's memory, in the context that is current.
class Buffer {
 public:
  // Fills the buffer with k_unwritten. Throws Busy if others have taken the memory.
  Buffer(const Driver& driver, size_t words);
  template <typename Word>
  Buffer(const Driver& driver, const std::vector<Word>& content) : Buffer(driver, content.size()) {
    static_assert(sizeof(Word) == sizeof(uint32_t));
    m_driver.call(k_upload, m_address, content.data(), content.size() * sizeof(Word));
  }
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] DevicePointer address(size_t word = 0) const {
    return m_address + word * sizeof(uint32_t);
  }
  [[nodiscard]] size_t words() const { return m_words; }

  template <typename Word>
  [[nodiscard]] std::vector<Word> read(size_t first = 0, size_t most = SIZE_MAX) const {
    static_assert(sizeof(Word) == sizeof(uint32_t));
    std::vector<Word> content(std::min(most, m_words - first));
    m_driver.call(k_download, content.data(), address(first), content.size() * sizeof(Word));
    return content;
  }

 private:
  const Driver& m_driver;
  size_t m_words;
  DevicePointer m_address = 0;
};

// These checks run in the child process. Each throws an Error if it fails.

Pass describe_device(const Driver& driver, int number);
// Returns the card's row of the peer-to-peer matrix.
Pass describe_peers(const Driver& driver, int number, int count);

Pass check_addition(const Card& card, Depth depth);
Pass check_small_product(const Card& card, Depth depth);
Pass check_large_product(const Card& card, Depth depth);
Pass check_reduction(const Card& card, Depth depth);
Pass check_memory(const Card& card, Depth depth);
Pass check_host_copies(const Card& card, Depth depth);
Pass check_peer_copies(const Card& from, const std::vector<Card>& all, Depth depth);

Pass check_cublas(const Card& card, const std::string& library, Reporter& reporter);
Pass check_cudnn(const Card& card, const std::string& library, Reporter& reporter);

// Returns the rate in thousands of millions a second, to about three digits.
double giga_rate(double amount, double seconds);

}  // namespace provision::verify
