#pragma once

#include <map>

#include "host/files.hpp"

namespace provision::fetch {

// A spool keeps an archive's data from when it was checked, so that it is decompressed only once.
// It only saves time: data that does not fit is read from the archive again.
class Spool {
 public:
  Spool(const Path& folder, uint64_t room)
      : m_file(host::Files().open_scratch_in(folder)), m_room(room) {}

  [[nodiscard]] uint64_t size() const { return m_file ? m_size : 0; }

  void begin(size_t member) { m_members[m_current = member] = {m_size, 0}; }
  void write(std::string_view data);

  [[nodiscard]] bool has(size_t member) const { return m_file && m_members.contains(member); }
  void stream(size_t member, const host::ByteSink& sink) const;

 private:
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::unique_ptr<host::ScratchFile> m_file;
  uint64_t m_room;
  std::map<size_t, Extent> m_members;
  size_t m_current = 0;
  uint64_t m_size = 0;
};

}  // namespace provision::fetch
