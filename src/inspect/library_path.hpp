#pragma once

#include <map>

#include "host/facts.hpp"
#include "host/probe.hpp"

namespace provision::inspect {

struct Library {
  Path path;
  Path real;            // This is the path with its links followed.
  std::string version;  // This follows ".so." in the real name.
};

// Finds libraries as the dynamic loader does, from files alone.
class LibraryPath {
 public:
  struct Listed {
    std::string folder;
    Path file;
    size_t line = 0;
  };

  LibraryPath(const host::FileView& files, const Facts& facts,
              const std::map<std::string, std::string>& variables);

  // Looks in LD_LIBRARY_PATH or on Windows's Path, then in a program's `own` folders, then among
  // the system's.
  [[nodiscard]] std::optional<Library> find(const std::string& soname,
                                            const Strings& own = {}) const;
  [[nodiscard]] std::optional<Library> find_in(const Strings& folders,
                                               const std::string& soname) const;
  [[nodiscard]] std::optional<Library> find_in_system(const std::string& soname) const;

  // Returns the places where the system may have that library, in the loader's order.
  [[nodiscard]] std::vector<Path> system_candidates(const std::string& soname) const;

  [[nodiscard]] const Strings& path() const { return m_path; }
  // Returns the lines of ld.so.conf and what it includes. They count once ldconfig has run.
  [[nodiscard]] const std::vector<Listed>& listed() const { return m_listed; }
  // Returns the listed folders, then the default ones.
  [[nodiscard]] Strings system_folders() const;

 private:
  void read_configuration(const Path& file, int depth);
  void read_cache();
  [[nodiscard]] std::optional<Library> open(const Path& path) const;

  const host::FileView& m_files;
  host::Probe m_probe;
  Strings m_path;
  Strings m_defaults;
  std::vector<Listed> m_listed;
  std::multimap<std::string, std::string> m_cache;
};

// Returns the absolute folders of a variable such as PATH.
Strings folders_of(const std::string& list);

}  // namespace provision::inspect
