#include "fetch/spool.hpp"

#include "fetch/fault.hpp"
#include "util/error.hpp"

namespace provision::fetch {

void Spool::write(std::string_view data) {
  if (!m_file) {
    return;
  }
  if (!succeeds([&] { m_file->write(data); }) || m_size + data.size() > m_room) {
    m_file.reset();
    return;
  }
  m_size += data.size();
  m_members[m_current].size += data.size();
}

void Spool::stream(size_t member, const host::ByteSink& sink) const {
  const Extent& extent = m_members.at(member);
  m_file->stream(extent.offset, extent.size, [&](std::string_view data) {
    stop_if_interrupted();
    sink(data);
  });
}

}  // namespace provision::fetch
