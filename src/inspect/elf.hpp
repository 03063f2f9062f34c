#pragma once

#include <functional>
#include <set>

#include "inspect/bytes.hpp"

namespace provision::inspect {

// The loader would refuse this file, or crash on it.
class DamagedFile : public Error {
 public:
  using Error::Error;
};

struct NeededVersion {
  std::string library;
  std::string name;  // An example is "GLIBC_2.28".
  bool is_weak = false;
};

struct Symbol {
  explicit Symbol(std::string its_name);

  std::string name;
  uint32_t hash = 5381;  // This is the hash of GNU's table, and its starting value.
  const NeededVersion* version = nullptr;
  uint32_t index = 0;  // This is its place in the table of the file that needs it.
};

// This reads what the dynamic loader reads of a 64-bit, little-endian ELF file. The layout is that
// of the System V ABI, with GNU's versions and hash table. Any call may throw an Error.
class Elf {
 public:
  using Opener = std::function<std::shared_ptr<const host::OpenFile>()>;

  explicit Elf(Opener opener);

  [[nodiscard]] std::optional<Span> section(std::string_view name) const;
  [[nodiscard]] bool has_sections() const { return !m_sections.empty(); }
  // Returns the symbols that another file must define. Weak ones are left out.
  [[nodiscard]] std::vector<Symbol> undefined_symbols() const;
  [[nodiscard]] bool defines(const Symbol& symbol) const;
  // Returns the indexes of the symbols that relocations name. The loader looks up no others.
  [[nodiscard]] std::set<uint32_t> relocated_symbols() const;

  // The file is opened again when it is next needed.
  [[nodiscard]] const host::OpenFile& file() const;
  void close() const;
  [[nodiscard]] bool is_open() const { return m_file != nullptr; }

  // This is spelled as by uname. If it is neither x86_64 nor aarch64, nothing else has been read.
  std::string processor;
  uint64_t size = 0;
  bool is_shared = false;
  bool needs_executable_stack = false;
  std::string soname;
  Strings needed;
  Strings rpath;
  Strings runpath;
  std::map<uint16_t, NeededVersion> needed_versions;
  std::map<uint16_t, std::string> defined_versions;

 private:
  struct Segment {
    uint64_t address = 0;
    Span span;
  };
  struct HashTable {
    bool is_gnu = false;
    std::string filter;
    std::string buckets;
    Span chains;
    uint32_t first = 0;  // GNU's table leaves out the symbols before this one.
    uint32_t shift = 0;
  };

  void read_segments(std::string_view header);
  void read_sections(std::string_view header);
  void read_dynamic(Span span);
  void read_needed_versions();
  void read_defined_versions();
  [[nodiscard]] HashTable read_hash_table() const;
  [[nodiscard]] const HashTable& hash_table() const;
  [[nodiscard]] uint32_t possibly_undefined() const;
  [[nodiscard]] bool is_definition(uint32_t index, const Symbol& symbol) const;
  [[nodiscard]] uint64_t tag(uint64_t name) const;
  // Returns the rest of the segment, from the address that the tag gives. It is empty with no tag.
  [[nodiscard]] Span table(uint64_t name) const;
  [[nodiscard]] std::string read_in(Span table, uint64_t offset, uint64_t count) const;
  [[nodiscard]] std::string string_at(uint64_t offset) const;

  Opener m_opener;
  mutable std::shared_ptr<const host::OpenFile> m_file;
  std::vector<Segment> m_segments;
  std::map<std::string, Span, std::less<>> m_sections;
  std::map<uint64_t, uint64_t> m_tags;
  Span m_strings;
  Span m_symbols;
  Span m_versions;
  mutable std::optional<HashTable> m_hash_table;
  mutable uint64_t m_text_read = 0;
};

}  // namespace provision::inspect
