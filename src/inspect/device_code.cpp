// NVIDIA does not publish this layout. The offsets agree with the descriptions in ZLUDA
// (cuda_types/src/dark_api.rs) and cubloaty (fatbin.py), and the tests compare with cuobjdump.

#include "inspect/device_code.hpp"

#include <fmt/core.h>

namespace provision::inspect {

namespace {

constexpr std::string_view k_container_magic = "\x50\xed\x55\xba";
constexpr size_t k_container_header = 16;
constexpr size_t k_entry_header = 64;
constexpr uint16_t k_ptx = 1;
constexpr uint16_t k_machine_code = 2;
constexpr uint64_t k_compressed = 0x2000U | 0x8000U;
constexpr uint64_t k_suffix_a = 0x100000;
constexpr uint64_t k_suffix_f = 0x200000;
constexpr uint64_t k_most_entries = 1'000'000;
constexpr uint32_t k_highest_architecture = 999;

class FatbinReader {
 public:
  FatbinReader(const host::OpenFile& file, Span section)
      : m_file(file), m_at(section.offset), m_end(section.offset + section.size) {
    if (!section.fits_in(file.size())) {
      throw Error("its device code lies past its end");
    }
  }

  DeviceCode read() {
    while (skip_padding()) {
      count_entry();
      const std::string header = read_span(m_file, {m_at, k_container_header});
      const uint64_t length = u16_at(header, 6);
      if (!header.starts_with(k_container_magic) || length < k_container_header ||
          !Span{length, u64_at(header, 8)}.fits_in(m_end - m_at)) {
        throw Error("its device code is malformed");
      }
      m_at += length;
      read_container(m_at + u64_at(header, 8));
    }
    return std::move(m_code);
  }

 private:
  // Returns false at the section's end.
  bool skip_padding() {
    for (uint64_t block = k_container_header; m_at < m_end; block = 4096) {
      count_entry();
      const std::string bytes = read_span(m_file, {m_at, std::min(block, m_end - m_at)});
      const size_t start = bytes.find_first_not_of('\0');
      m_at += std::min(start, bytes.size());
      if (start != std::string::npos) {
        return true;
      }
    }
    return false;
  }

  void count_entry() {
    if (++m_entries > k_most_entries) {
      throw Error(fmt::format("its device code has more than {} parts", k_most_entries));
    }
  }

  void read_container(uint64_t end) {
    Architectures found;
    bool is_empty = false;
    bool has_other_kinds = false;
    while (m_at < end) {
      count_entry();
      const std::string header = read_span(m_file, {m_at, std::min(k_entry_header, end - m_at)});
      const Span payload{u32_at(header, 4), u64_at(header, 8)};
      if (payload.offset < k_entry_header || !payload.fits_in(end - m_at) ||
          u32_at(header, 28) > k_highest_architecture) {
        throw Error("its device code is malformed");
      }
      const uint16_t kind = u16_at(header, 0);
      if (kind == k_ptx || kind == k_machine_code) {
        found.insert(architecture_in(header));
      }
      has_other_kinds = has_other_kinds || (kind != k_ptx && kind != k_machine_code);
      // The first entry speaks for all, since each is built from the same source.
      if (kind == k_machine_code && found.size() == 1) {
        is_empty = has_no_kernel(header, {m_at + payload.offset, payload.size});
      }
      m_at += payload.offset + payload.size;
    }
    m_code.architectures.insert(found.begin(), found.end());
    if (found.empty()) {
      m_code.unread += has_other_kinds ? 1 : 0;
    } else if (!is_empty || std::ranges::any_of(found, &Architecture::is_ptx)) {
      ++m_code.containers[found];
    }
  }

  static Architecture architecture_in(std::string_view header) {
    Architecture architecture{u16_at(header, 0) == k_ptx, u32_at(header, 28)};
    if (const uint64_t flags = u64_at(header, 40); (flags & (k_suffix_a | k_suffix_f)) != 0) {
      architecture.suffix = (flags & k_suffix_a) != 0 ? 'a' : 'f';
    }
    architecture.isa = architecture.is_ptx ? u16_at(header, 26) * 10U + u16_at(header, 24) : 0;
    return architecture;
  }

  // nvcc's link step adds a container with no kernel. From CUDA 10 to 13 such code unpacks to under
  // 2,300 bytes, and one kernel adds about 1,500 or more.
  [[nodiscard]] bool has_no_kernel(std::string_view header, Span payload) const {
    constexpr uint64_t k_largest_empty = 2300;
    if ((u64_at(header, 40) & k_compressed) != 0) {
      return u64_at(header, 56) <= k_largest_empty;
    }
    const std::string code = payload.size <= 2 * k_largest_empty ? read_span(m_file, payload) : "";
    return code.starts_with("\177ELF") && !contains(code, ".text.");
  }

  const host::OpenFile& m_file;
  uint64_t m_at;
  uint64_t m_end;
  uint64_t m_entries = 0;
  DeviceCode m_code;
};

}  // namespace

// The rules are those of the CUDA C++ Programming Guide, under "Binary Compatibility", "PTX
// Compatibility" and "Feature Availability".
bool Architecture::suits(uint32_t card) const {
  if (suffix == 'a') {
    return number == card;
  }
  return number <= card && (number / 10 == card / 10 || (is_ptx && suffix == 0));
}

std::string Architecture::str() const {
  return fmt::format("{}_{}{}", is_ptx ? "compute" : "sm", number,
                     suffix == 0 ? "" : std::string(1, suffix));
}

DeviceCode read_device_code(const host::OpenFile& file, Span section) {
  return FatbinReader(file, section).read();
}

std::set<uint32_t> capabilities_named_in(const Elf& compiler) {
  constexpr uint64_t k_block = uint64_t{256} * 1024;
  constexpr size_t k_longest = 8;
  std::set<uint32_t> found;
  const Span texts = compiler.section(".rodata").value_or(Span{});
  for (uint64_t done = 0; done < texts.size; done += k_block) {
    const std::string bytes = read_span(
        compiler.file(), {texts.offset + done, std::min(k_block + k_longest, texts.size - done)});
    for (size_t at = bytes.find("sm_"); at < std::min(k_block, bytes.size());
         at = bytes.find("sm_", at + 1)) {
      if (const auto number = parse_number(text_at(bytes.substr(at + 3, 4), 0))) {
        found.insert(static_cast<uint32_t>(*number));
      }
    }
  }
  return found;
}

}  // namespace provision::inspect
