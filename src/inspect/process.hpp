#pragma once

#include "inspect/binaries.hpp"
#include "inspect/library_path.hpp"

namespace provision::inspect {

// This is the system that a target is to be loaded on.
struct System {
  Binaries& binaries;
  // It is null if the system's own libraries cannot be seen, as for a machine that is only
  // described.
  const LibraryPath* path = nullptr;
  std::map<std::string, std::string> variables;
  Strings assumed;  // Libraries that match these globs are taken to be there, and to be right.
  Strings known_symbols;  // Symbols that match these globs come from no such library.
  std::string processor;
  std::string glibc;  // It is empty if it is not known.
  bool allows_executable_stack = false;
};

struct LoadFailure {
  enum class Kind { library, version, symbol, stack, processor, damaged, unreadable };

  Kind kind = Kind::library;
  Path file;                     // This file is at fault, or lacks something.
  std::string name;              // It names what is lacking, or says what is wrong.
  std::optional<Path> provider;  // This library should have had the version or the symbol.
};

// Returns whether the dotted version `have` is below `least`. "580" stands for any 580.x.
bool is_below(const std::string& have, const std::string& least);
// Returns the highest version of glibc that a file defines, or else needs.
std::string glibc_of(const Elf& elf);

// A Process does what glibc's loader would, from files alone. ld.so(8) gives the rules. A copy goes
// on from the same libraries, so each package can be loaded after its framework.
class Process {
 public:
  struct Object {
    const Binary* binary = nullptr;  // It is null for a library that is assumed.
    Path path;                       // The loader found it by this path.
    Strings names;
    std::optional<size_t> loader;
    std::vector<size_t> needs;
    bool is_nearby = false;  // Only `nearby` had it.
  };

  // Python's symbols are assumed if the interpreter cannot be read.
  Process(System& system, const Path& python);

  // These act as dlopen() with RTLD_NOW does. After a failure, nothing new is loaded.
  std::optional<LoadFailure> open(const Path& file, bool is_global = false);
  std::optional<LoadFailure> open_by_name(const std::string& name, const Path& caller);

  // Returns what the last call loaded or found loaded, even if it failed.
  [[nodiscard]] const std::vector<Object>& last() const { return m_last; }

  [[nodiscard]] bool has_loaded(const Binary& binary) const {
    return std::ranges::find(m_objects, &binary, &Object::binary) != m_objects.end();
  }

  // A package's Python code may load these by their paths, so they serve where the loader finds
  // none.
  std::vector<Path> nearby;
  std::optional<LoadFailure> start_failure;  // The interpreter itself lacks a library.

 private:
  using Indexes = std::vector<size_t>;

  std::optional<LoadFailure> load(const std::string& name, std::optional<size_t> caller,
                                  bool is_global);
  std::optional<LoadFailure> map(const std::string& name, std::optional<size_t> caller,
                                 Indexes& scope);
  std::optional<LoadFailure> map_closure(size_t known, Indexes& scope);
  [[nodiscard]] std::vector<Path> candidates(const std::string& name,
                                             std::optional<size_t> caller) const;
  [[nodiscard]] std::optional<Object> find(const std::string& name,
                                           std::optional<size_t> caller) const;
  [[nodiscard]] std::optional<size_t> named(const std::string& name) const;
  [[nodiscard]] std::optional<LoadFailure> check_file(const Object& object) const;
  [[nodiscard]] std::optional<LoadFailure> check_versions(const Object& object) const;
  [[nodiscard]] std::optional<LoadFailure> check_symbols(const Object& object,
                                                         const Indexes& scope) const;
  [[nodiscard]] bool is_excused(const Symbol& symbol, const Indexes& scope) const;

  System* m_system;
  std::vector<Object> m_objects;
  Indexes m_global;
  std::vector<Object> m_last;
  bool m_has_interpreter = false;
};

}  // namespace provision::inspect
