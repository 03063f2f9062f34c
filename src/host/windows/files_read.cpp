// These are the calls of SystemDisk that only look.

#include "host/system.hpp"
#include "host/windows/security.hpp"
#include "host/windows/walk.hpp"

namespace provision::host {
namespace {

// The handle is not open if there is no such file.
Handle open_to_read(const Path& path, const Attempt& attempt) {
  if (!path.is_windows()) {
    return {};
  }
  Handle file(CreateFileW(long_name(path).c_str(), GENERIC_READ, k_share_all, nullptr,
                          OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN, nullptr));
  if (const DWORD code = GetLastError(); !file.is_open() && !means_missing(code)) {
    if (look_at(path, attempt).state.type == FileType::directory) {
      attempt.fail("it is a folder");
    }
    attempt.fail(static_cast<int>(code));
  }
  return file;
}

Handle open_folder(const Path& folder, DWORD access) {
  return Handle(CreateFileW(long_name(folder).c_str(), access, k_share_all, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

}  // namespace

SystemDisk::SystemDisk(const Path& root) {
  const Attempt attempt("open the folder", root);
  const Path folder = follow_links(root, attempt);
  if (look_at(folder, attempt).state.type != FileType::directory) {
    attempt.fail(ERROR_PATH_NOT_FOUND);
  }
  m_root = std::make_shared<const Root>(Root{folder});
}

std::shared_ptr<const Disk> SystemDisk::as(const User& user) const {
  if (user.uid != own_uid()) {
    Attempt("act as the user " + user.name).fail("Windows does not allow it", "run this as them");
  }
  return std::make_shared<SystemDisk>(*this);
}

FileState SystemDisk::inspect(const Path& path) const {
  return look_at(m_root->locate(path), Attempt("inspect", path)).state;
}

// A program can set each of a file's times here, so none of them shows that it is untouched.
FileState SystemDisk::follow(const Path& path) const {
  return Disk::follow(path);
}

std::vector<FileState> SystemDisk::inspect_each(const Path& top, const Strings& paths) const {
  return Disk::inspect_each(top, paths);
}

std::optional<Stamp> SystemDisk::stamp_of(const Path& /*path*/) const {
  return std::nullopt;
}

ExtendedAttributes SystemDisk::extended_attributes(const Path& /*path*/) const {
  return {};
}

std::unique_ptr<ScratchFile> SystemDisk::open_scratch_in(const Path& /*folder*/) const {
  return nullptr;
}

Path SystemDisk::resolve(const Path& path) const {
  return follow_links(m_root->locate(path), Attempt("resolve", path));
}

std::optional<std::string> SystemDisk::read_start(const Path& path, size_t limit) const {
  const Attempt attempt("read", path);
  const Handle file = open_to_read(m_root->locate(path), attempt);
  if (!file.is_open()) {
    return std::nullopt;
  }
  std::string content;
  const auto keep = [&](std::string_view data) { content.append(data); };
  read_up_to(file.get(), limit, keep, attempt);
  return content;
}

std::unique_ptr<OpenFile> SystemDisk::open(const Path& path) const {
  return Disk::open(path);
}

void SystemDisk::stream(const Path& path, const ByteSink& sink) const {
  const Attempt attempt("read", path);
  const Handle file = open_to_read(m_root->locate(path), attempt);
  if (!file.is_open()) {
    attempt.fail(ERROR_FILE_NOT_FOUND);
  }
  read_up_to(file.get(), SIZE_MAX, sink, attempt);
}

Strings SystemDisk::list(const Path& folder) const {
  const Path located = m_root->locate(folder);
  return located.is_windows() ? names_in(located, Attempt("list", folder)) : Strings{};
}

// Either right will do: anyone may make a folder in C:\, though not a file.
bool SystemDisk::may_write_in(const Path& folder) const {
  const Path located = m_root->locate(folder);
  require_windows_path(located);
  const Path nearest = nearest_existing(located);
  const FileType type = follow(nearest).type;
  if (type == FileType::missing && nearest.is_root()) {
    throw Error("there is no drive or share " + nearest.str(), "connect it, or name another path");
  }
  return type == FileType::directory && (open_folder(nearest, FILE_ADD_FILE).is_open() ||
                                         open_folder(nearest, FILE_ADD_SUBDIRECTORY).is_open());
}

uint64_t SystemDisk::free_space(const Path& folder) const {
  const Path located = m_root->locate(folder);
  require_windows_path(located);
  const Path nearest = nearest_existing(located);
  const std::wstring name = long_name(nearest) + (nearest.is_root() ? L"" : L"\\");
  ULARGE_INTEGER free{};
  Attempt("measure the free space in", folder)
      .check(GetDiskFreeSpaceExW(name.c_str(), &free, nullptr, nullptr));
  return free.QuadPart;
}

// The stamp only serves to tell trees apart, and Windows has no trees.
std::string creation_stamp(const Path& /*folder*/) {
  return {};
}

void fix_creation_stamp(const Path& /*folder*/) {}

uint64_t file_system_of(const Path& path) {
  BY_HANDLE_FILE_INFORMATION information{};
  GetFileInformationByHandle(open_folder(nearest_existing(path), FILE_READ_ATTRIBUTES).get(),
                             &information);
  return information.dwVolumeSerialNumber;
}

}  // namespace provision::host
