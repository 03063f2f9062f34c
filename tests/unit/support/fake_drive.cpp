#include "support/fake_drive.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace provision {

using host::Attempt;

void fail_with_errno(const Attempt& attempt, int code) {
  attempt.fail(code, std::generic_category().message(code), "");
}

FakeDrive::FakeDrive() {
  create(Path(), {FileType::directory, k_folder_mode}, Attempt("make the root folder"));
  sync_all();
}

void FakeDrive::fail_at(size_t write, Fault fault) {
  m_writes_left = write;
  m_fault = fault;
}

void FakeDrive::fail_now(Fault fault) {
  m_fault = fault;
  m_has_failed = true;
}

void FakeDrive::restart() {
  if (m_has_failed && m_fault == Fault::power_cut) {
    m_metadata = m_synced_metadata;
  }
  if (m_has_failed && (m_fault == Fault::power_cut || m_fault == Fault::late_power_cut)) {
    for (auto& [inode, content] : m_contents) {
      content = m_synced_contents[inode];
    }
    sync_all();
  }
  m_writes_left = 0;
  m_has_failed = false;
}

void FakeDrive::sync_all() {
  m_synced_metadata = m_metadata;
  m_synced_contents = m_contents;
}

void FakeDrive::count_write(const Attempt& attempt) {
  if (is_down()) {
    fail_with_errno(attempt, EIO);
  }
  const bool fails = m_writes_left == 1;
  m_writes_left -= m_writes_left > 0 ? 1 : 0;
  if (fails) {
    m_has_failed = true;
    fail_with_errno(attempt, m_fault == Fault::full_disk ? ENOSPC : EIO);
  }
  ++m_clock;
}

std::optional<FakeDrive::Inode> FakeDrive::find(const Path& path) const {
  const auto found = m_metadata.names.find(path);
  return found == m_metadata.names.end() ? std::nullopt : std::optional(found->second);
}

FileState FakeDrive::state_of(Inode inode) const {
  FileState state = m_metadata.states.at(inode);
  state.inode = inode;
  state.size = state.type == FileType::link ? state.link_target.size() : content_of(inode).size();
  return state;
}

uint64_t FakeDrive::count_names(Inode inode) const {
  return static_cast<uint64_t>(std::ranges::count_if(
      m_metadata.names, [&](const auto& name) { return name.second == inode; }));
}

Strings FakeDrive::names_in(const Path& folder) const {
  Strings names;
  for (const auto& [path, inode] : m_metadata.names) {
    if (!path.is_root() && path.parent() == folder) {
      names.push_back(path.name());
    }
  }
  std::ranges::sort(names);
  return names;
}

FakeDrive::Inode FakeDrive::create(const Path& path, FileState state, const Attempt& attempt) {
  const Inode inode = m_contents.size() + 1;
  link(path, inode, attempt);
  state.modified = m_clock;
  m_metadata.states[inode] = std::move(state);
  m_contents[inode] = "";
  return inode;
}

void FakeDrive::link(const Path& path, Inode inode, const Attempt& attempt) {
  count_write(attempt);
  m_metadata.names[path] = inode;
}

void FakeDrive::move(const Path& from, const Path& to, const Attempt& attempt) {
  count_write(attempt);
  std::map<Path, Inode> moved;
  for (const auto& [path, inode] : m_metadata.names) {
    if (path.is_within(from)) {
      moved[to / ("." + path.str().substr(from.str().size()))] = inode;
    }
  }
  std::erase_if(m_metadata.names,
                [&](const auto& name) { return name.first.is_within(from) || name.first == to; });
  m_metadata.names.merge(moved);
}

void FakeDrive::unlink(const Path& path, const Attempt& attempt) {
  count_write(attempt);
  m_metadata.names.erase(path);
}

void FakeDrive::set_state(Inode inode, const FileState& state, const Attempt& attempt) {
  count_write(attempt);
  m_metadata.states.at(inode) = state;
}

void FakeDrive::write(Inode inode, size_t offset, std::string_view data, const Attempt& attempt) {
  if (!is_down()) {
    const size_t size = m_writes_left == 1 ? data.size() / 2 : data.size();
    m_contents.at(inode).replace(offset, size, data.substr(0, size));
    m_metadata.states.at(inode).modified = m_clock;
  }
  count_write(attempt);
}

void FakeDrive::truncate(Inode inode, size_t size, const Attempt& attempt) {
  count_write(attempt);
  m_contents.at(inode).resize(size);
}

void FakeDrive::sync(std::optional<Inode> inode, const Attempt& attempt) {
  count_write(attempt);
  if (inode) {
    m_synced_metadata = m_metadata;
    m_synced_contents[*inode] = content_of(*inode);
  } else {
    sync_all();
  }
}

}  // namespace provision
