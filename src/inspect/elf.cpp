#include "inspect/elf.hpp"

#include <fmt/core.h>

#include "util/text.hpp"

namespace provision::inspect {

namespace {

constexpr size_t k_elf_header_size = 64;
constexpr size_t k_segment_size = 56;
constexpr size_t k_section_size = 64;
constexpr size_t k_dynamic_size = 16;
constexpr size_t k_symbol_size = 24;
constexpr size_t k_relocation_size = 24;

// These bound the work that one file can cause. Real libraries stay far below them.
constexpr uint64_t k_most_dynamic_entries = 4096;
constexpr uint64_t k_most_versions = 4096;
constexpr uint64_t k_most_symbols = 4'000'000;
constexpr uint64_t k_most_undefined = 200'000;
constexpr uint64_t k_longest_chain = 1024;
constexpr uint64_t k_most_text = uint64_t{32} << 20U;

constexpr uint16_t k_et_dyn = 3;
constexpr uint16_t k_em_x86_64 = 62;
constexpr uint16_t k_em_aarch64 = 183;
constexpr uint32_t k_pt_load = 1;
constexpr uint32_t k_pt_dynamic = 2;
constexpr uint32_t k_pt_gnu_stack = 0x6474e551;
constexpr uint32_t k_sht_nobits = 8;
constexpr uint64_t k_dt_needed = 1;
constexpr uint64_t k_dt_pltrelsz = 2;
constexpr uint64_t k_dt_hash = 4;
constexpr uint64_t k_dt_strtab = 5;
constexpr uint64_t k_dt_symtab = 6;
constexpr uint64_t k_dt_rela = 7;
constexpr uint64_t k_dt_relasz = 8;
constexpr uint64_t k_dt_soname = 14;
constexpr uint64_t k_dt_rpath = 15;
constexpr uint64_t k_dt_jmprel = 23;
constexpr uint64_t k_dt_runpath = 29;
constexpr uint64_t k_dt_gnu_hash = 0x6ffffef5;
constexpr uint64_t k_dt_versym = 0x6ffffff0;
constexpr uint64_t k_dt_verdef = 0x6ffffffc;
constexpr uint64_t k_dt_verneed = 0x6ffffffe;
constexpr uint16_t k_version_mask = 0x7fff;
constexpr unsigned k_stb_global = 1;

void require_at_most(uint64_t count, uint64_t most, const char* what) {
  if (count > most) {
    throw Error(fmt::format("it has more than {} {}", most, what));
  }
}

std::string processor_in(std::string_view header) {
  if (header.substr(4, 2) != "\2\1") {
    return "a 32-bit or big-endian processor";
  }
  const uint16_t machine = u16_at(header, 18);
  if (machine == k_em_x86_64 || machine == k_em_aarch64) {
    return machine == k_em_x86_64 ? "x86_64" : "aarch64";
  }
  return fmt::format("ELF machine {}", machine);
}

uint32_t system_v_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const char byte : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(byte);
    hash = (hash ^ ((hash & 0xf0000000U) >> 24U)) & 0x0fffffffU;
  }
  return hash;
}

}  // namespace

Symbol::Symbol(std::string its_name) : name(std::move(its_name)) {
  for (const char byte : name) {
    hash = hash * 33 + static_cast<unsigned char>(byte);
  }
}

Elf::Elf(Opener opener) : m_opener(std::move(opener)) {
  size = file().size();
  const std::string header = file().read(0, k_elf_header_size);
  if (header.size() < k_elf_header_size || !header.starts_with("\177ELF")) {
    throw DamagedFile(header.size() < k_elf_header_size ? "it is too short" : "it is no ELF file");
  }
  processor = processor_in(header);
  if (processor != "x86_64" && processor != "aarch64") {
    return;
  }
  is_shared = u16_at(header, 16) == k_et_dyn;
  read_segments(header);
  // The loader does not read sections, so a fault in them only hides the device code.
  if (!succeeds([&] { read_sections(header); })) {
    m_sections.clear();
  }
}

const host::OpenFile& Elf::file() const {
  if (!m_file) {
    m_file = m_opener();
  }
  if (!m_file) {
    throw Error("it has gone");
  }
  return *m_file;
}

void Elf::close() const {
  m_file.reset();
}

void Elf::read_segments(std::string_view header) {
  const Span headers{u64_at(header, 32), uint64_t{u16_at(header, 56)} * k_segment_size};
  if (!headers.fits_in(size)) {
    throw DamagedFile("it is cut short");
  }
  const std::string bytes = read_span(file(), headers);
  std::optional<Span> dynamic;
  // Without a word on its stack, a file for x86-64 is taken to need an executable one.
  needs_executable_stack = processor == "x86_64";
  for (size_t at = 0; at < bytes.size(); at += k_segment_size) {
    const uint32_t type = u32_at(bytes, at);
    const Span span{u64_at(bytes, at + 8), u64_at(bytes, at + 32)};
    if (type == k_pt_load && span.size > 0) {
      if (!span.fits_in(size)) {
        throw DamagedFile("it is cut short");
      }
      m_segments.push_back({u64_at(bytes, at + 16), span});
    } else if (type == k_pt_dynamic && span.size > 0) {
      dynamic = span;
    } else if (type == k_pt_gnu_stack) {
      needs_executable_stack = (u32_at(bytes, at + 4) & 1U) != 0;
    }
  }
  is_shared = is_shared && dynamic;
  if (dynamic) {
    read_dynamic(*dynamic);
  }
}

void Elf::read_sections(std::string_view header) {
  const std::string bytes =
      read_span(file(), {u64_at(header, 40), uint64_t{u16_at(header, 60)} * k_section_size});
  const auto span_at = [&](size_t at) {
    return Span{u64_at(bytes, at + 24), u64_at(bytes, at + 32)};
  };
  const Span names_span = span_at(u16_at(header, 62) * k_section_size);
  require_at_most(names_span.size, k_most_text, "bytes of section names");
  const std::string names = read_span(file(), names_span);
  constexpr size_t k_longest_name = 32;
  for (size_t at = 0; at < bytes.size(); at += k_section_size) {
    const size_t start = std::min<size_t>(u32_at(bytes, at), names.size());
    if (u32_at(bytes, at + 4) != k_sht_nobits) {
      m_sections.emplace(text_at(std::string_view(names).substr(start, k_longest_name), 0),
                         span_at(at));
    }
  }
}

std::optional<Span> Elf::section(std::string_view name) const {
  const auto found = m_sections.find(name);
  return found == m_sections.end() ? std::nullopt : std::optional(found->second);
}

void Elf::read_dynamic(Span span) {
  require_at_most(span.size / k_dynamic_size, k_most_dynamic_entries, "dynamic entries");
  const std::string bytes = read_span(file(), span);
  std::vector<uint64_t> libraries;
  for (size_t at = 0; at + k_dynamic_size <= bytes.size() && u64_at(bytes, at) != 0;
       at += k_dynamic_size) {
    m_tags[u64_at(bytes, at)] = u64_at(bytes, at + 8);
    if (u64_at(bytes, at) == k_dt_needed) {
      libraries.push_back(u64_at(bytes, at + 8));
    }
  }
  m_strings = table(k_dt_strtab);
  m_symbols = table(k_dt_symtab);
  m_versions = table(k_dt_versym);
  for (const uint64_t offset : libraries) {
    needed.push_back(string_at(offset));
  }
  soname = m_tags.contains(k_dt_soname) ? string_at(tag(k_dt_soname)) : "";
  if (m_tags.contains(k_dt_runpath)) {
    runpath = split(string_at(tag(k_dt_runpath)), ':');
  } else if (m_tags.contains(k_dt_rpath)) {
    rpath = split(string_at(tag(k_dt_rpath)), ':');
  }
  require_at_most(rpath.size() + runpath.size(), k_most_dynamic_entries, "folders to search");
  read_needed_versions();
  read_defined_versions();
}

void Elf::read_needed_versions() {
  constexpr size_t k_entry_size = 16;
  constexpr uint16_t k_weak = 2;
  const Span span = table(k_dt_verneed);
  uint64_t count = 0;
  for (uint64_t at = 0, step = span.size; step != 0; at += step) {
    const std::string entry = read_in(span, at, k_entry_size);
    const std::string library = string_at(u32_at(entry, 4));
    for (uint64_t inner = at + u32_at(entry, 8), next = 1; next != 0; inner += next) {
      require_at_most(++count, k_most_versions, "symbol versions");
      const std::string version = read_in(span, inner, k_entry_size);
      needed_versions[u16_at(version, 6) & k_version_mask] = {
          library, string_at(u32_at(version, 8)), (u16_at(version, 4) & k_weak) != 0};
      next = u32_at(version, 12);
    }
    step = u32_at(entry, 12);
  }
}

void Elf::read_defined_versions() {
  constexpr size_t k_entry_size = 20;
  const Span span = table(k_dt_verdef);
  uint64_t count = 0;
  for (uint64_t at = 0, step = span.size; step != 0; at += step) {
    require_at_most(++count, k_most_versions, "symbol versions");
    const std::string entry = read_in(span, at, k_entry_size);
    defined_versions[u16_at(entry, 4) & k_version_mask] =
        string_at(u32_at(read_in(span, at + u32_at(entry, 12), 4), 0));
    step = u32_at(entry, 16);
  }
}

uint64_t Elf::tag(uint64_t name) const {
  const auto found = m_tags.find(name);
  return found == m_tags.end() ? 0 : found->second;
}

Span Elf::table(uint64_t name) const {
  if (!m_tags.contains(name)) {
    return {};
  }
  for (const auto& [address, span] : m_segments) {
    if (const uint64_t into = tag(name) - address; tag(name) >= address && into < span.size) {
      return {span.offset + into, span.size - into};
    }
  }
  throw Error("a table in it lies outside its segments");
}

std::string Elf::read_in(Span table, uint64_t offset, uint64_t count) const {
  if (!Span{offset, count}.fits_in(table.size)) {
    throw Error("a table in it is cut short");
  }
  return file().read(table.offset + offset, count);
}

std::string Elf::string_at(uint64_t offset) const {
  const uint64_t room = m_strings.size - std::min(offset, m_strings.size);
  for (uint64_t count = 256;; count *= 16) {
    std::string text = read_in(m_strings, offset, std::min(count, room));
    const size_t end = text.find('\0');
    m_text_read += std::min(end, text.size());
    require_at_most(m_text_read, k_most_text, "bytes of names");
    if (end != std::string::npos) {
      text.resize(end);
      return text;
    }
    if (count >= room) {
      throw Error("a name in it has no end");
    }
  }
}

Elf::HashTable Elf::read_hash_table() const {
  HashTable hashes{.is_gnu = m_tags.contains(k_dt_gnu_hash)};
  const Span span = table(hashes.is_gnu ? k_dt_gnu_hash : k_dt_hash);
  if (span.size == 0) {
    return hashes;
  }
  const std::string header = read_in(span, 0, hashes.is_gnu ? 16 : 8);
  const uint64_t buckets = u32_at(header, 0);
  const uint64_t words = hashes.is_gnu ? u32_at(header, 8) : 0;
  require_at_most(std::max(buckets, words), k_most_symbols, "symbols");
  hashes.first = u32_at(header, 4);
  hashes.shift = hashes.is_gnu ? u32_at(header, 12) % 32 : 0;
  hashes.filter = read_in(span, header.size(), words * 8);
  hashes.buckets = read_in(span, header.size() + hashes.filter.size(), buckets * 4);
  const uint64_t used = header.size() + hashes.filter.size() + hashes.buckets.size();
  hashes.chains = {span.offset + used, span.size - used};
  return hashes;
}

const Elf::HashTable& Elf::hash_table() const {
  if (!m_hash_table) {
    m_hash_table = read_hash_table();
  }
  return *m_hash_table;
}

// Where System V's table has the number of symbols, GNU's has the first defined one. A file that
// exports nothing has no true number there, so its section tells.
uint32_t Elf::possibly_undefined() const {
  const HashTable& hashes = hash_table();
  const bool exports = hashes.buckets.find_first_not_of('\0') != std::string::npos;
  const uint64_t count =
      exports ? hashes.first : section(".dynsym").value_or(Span{}).size / k_symbol_size;
  require_at_most(count, k_most_symbols, "symbols");
  return static_cast<uint32_t>(count);
}

std::vector<Symbol> Elf::undefined_symbols() const {
  constexpr uint32_t k_batch = 4096;
  std::vector<Symbol> symbols;
  const uint32_t count = possibly_undefined();
  const uint64_t text_before = m_text_read;
  for (uint32_t first = 0; first < count; first += k_batch) {
    const uint64_t batch = std::min(k_batch, count - first);
    const std::string entries = read_in(m_symbols, first * k_symbol_size, batch * k_symbol_size);
    const std::string versions =
        m_versions.size == 0 ? "" : read_in(m_versions, uint64_t{first} * 2, batch * 2);
    for (uint32_t i = 0; i < batch; ++i) {
      const size_t at = i * k_symbol_size;
      if (u16_at(entries, at + 6) != 0 || number_at(entries, at + 4, 1) >> 4U != k_stb_global) {
        continue;
      }
      require_at_most(symbols.size(), k_most_undefined, "undefined symbols");
      Symbol& symbol = symbols.emplace_back(string_at(u32_at(entries, at)));
      symbol.index = first + i;
      const auto version = needed_versions.find(
          versions.empty() ? 0 : u16_at(versions, size_t{i} * 2) & k_version_mask);
      symbol.version = version == needed_versions.end() ? nullptr : &version->second;
    }
  }
  m_text_read = text_before;  // A library that many load is asked many times.
  return symbols;
}

bool Elf::is_definition(uint32_t index, const Symbol& symbol) const {
  const std::string entry = read_in(m_symbols, index * k_symbol_size, k_symbol_size);
  const Span name{u32_at(entry, 0), symbol.name.size() + 1};
  if (u16_at(entry, 6) == 0 || number_at(entry, 4, 1) >> 4U == 0 || !name.fits_in(m_strings.size) ||
      read_in(m_strings, name.offset, name.size) != symbol.name + '\0') {
    return false;
  }
  if (symbol.version == nullptr || m_versions.size == 0) {
    return true;
  }
  // A definition that has no version of its own serves for any.
  const uint16_t number = u16_at(read_in(m_versions, uint64_t{index} * 2, 2), 0) & k_version_mask;
  const auto version = defined_versions.find(number);
  return number <= 1 || version == defined_versions.end() ||
         version->second == symbol.version->name;
}

bool Elf::defines(const Symbol& symbol) const {
  const HashTable& hashes = hash_table();
  if (hashes.buckets.empty()) {
    return false;
  }
  if (!hashes.filter.empty()) {
    const uint64_t word = u64_at(hashes.filter, symbol.hash / 64 % (hashes.filter.size() / 8) * 8);
    if ((word >> (symbol.hash % 64) & word >> ((symbol.hash >> hashes.shift) % 64) & 1U) == 0) {
      return false;
    }
  }
  const uint32_t hash = hashes.is_gnu ? symbol.hash : system_v_hash(symbol.name);
  const uint32_t skipped = hashes.is_gnu ? hashes.first : 0;
  uint32_t index = u32_at(hashes.buckets, hash % (hashes.buckets.size() / 4) * 4);
  for (uint64_t length = 0; index != 0; ++length) {
    require_at_most(length, k_longest_chain, "symbols with one hash");
    const uint32_t link = u32_at(read_in(hashes.chains, uint64_t{index - skipped} * 4, 4), 0);
    if ((!hashes.is_gnu || (link | 1U) == (hash | 1U)) && is_definition(index, symbol)) {
      return true;
    }
    // GNU's chain holds hashes, and marks its last one. System V's holds the next index.
    const uint32_t next = (link & 1U) != 0 ? 0 : index + 1;
    index = hashes.is_gnu ? next : link;
  }
  return false;
}

std::set<uint32_t> Elf::relocated_symbols() const {
  constexpr uint64_t k_batch = 8192 * k_relocation_size;
  std::set<uint32_t> indexes;
  const uint32_t count = possibly_undefined();
  for (const auto& [start, length] :
       {std::pair(k_dt_rela, k_dt_relasz), std::pair(k_dt_jmprel, k_dt_pltrelsz)}) {
    for (uint64_t done = 0; done < tag(length); done += k_batch) {
      const std::string bytes = read_in(table(start), done, std::min(k_batch, tag(length) - done));
      for (size_t at = 0; at + k_relocation_size <= bytes.size(); at += k_relocation_size) {
        if (const uint32_t index = u32_at(bytes, at + 12); index < count) {
          indexes.insert(index);
        }
      }
    }
  }
  return indexes;
}

}  // namespace provision::inspect
