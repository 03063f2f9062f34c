#include "host/windows/walk.hpp"

#include <winioctl.h>

#include <array>
#include <cstring>

#include "host/windows/security.hpp"
#include "host/windows/win32.hpp"
#include "util/windows_names.hpp"

namespace provision::host {
namespace {

constexpr int k_most_links = 40;
constexpr const char* k_loop = "it leads through a loop of links";

// This is how REPARSE_DATA_BUFFER starts, for a junction and for a symbolic link. The latter has
// four more bytes before its names.
struct LinkHeader {
  uint32_t tag;
  uint16_t data_size;
  uint16_t reserved;
  uint16_t target_offset;
  uint16_t target_size;
  uint16_t shown_offset;
  uint16_t shown_size;
};

// Other reparse points, such as OneDrive's, are the files and folders that they seem to be.
void read_link(const Path& path, Entry& entry) {
  std::array<wchar_t, MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)> data{};
  DWORD size = 0;
  if (DeviceIoControl(open_itself(path, FILE_READ_ATTRIBUTES).get(), FSCTL_GET_REPARSE_POINT,
                      nullptr, 0, data.data(), sizeof data, &size, nullptr) == 0) {
    entry.is_opaque_link = true;
    return;
  }
  LinkHeader header{};
  std::memcpy(&header, data.data(), sizeof header);
  const bool is_symbolic = header.tag == IO_REPARSE_TAG_SYMLINK;
  const size_t start = sizeof header + (is_symbolic ? 4 : 0) + header.target_offset;
  if ((!is_symbolic && header.tag != IO_REPARSE_TAG_MOUNT_POINT) ||
      start + header.target_size > size) {
    entry.is_opaque_link = IsReparseTagNameSurrogate(header.tag) != 0;
    return;
  }
  const std::wstring_view target(&data.at(start / 2), header.target_size / 2U);
  if (!target.starts_with(LR"(\??\Volume{)")) {  // A disk that is mounted on a folder.
    entry.state.type = FileType::link;
    entry.state.link_target = plain_name(target);
  }
}

Path follow_links(const Path& path, const Attempt& attempt, int links) {
  Path done = path.root();
  for (const auto& part : path.parts()) {
    done = done / part;
    if (const FileState state = look_at(done, attempt).state; state.type == FileType::link) {
      if (++links > k_most_links) {
        attempt.fail(k_loop);
      }
      done = follow_links(done.parent() / state.link_target, attempt, links);
    }
  }
  return done;
}

}  // namespace

Path SystemDisk::Root::locate(const Path& path) const {
  return folder.is_windows() && !path.is_windows() ? folder / ("." + path.str()) : path;
}

bool means_missing(DWORD code) {
  constexpr std::array<DWORD, 6> k_codes{ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND,
                                         ERROR_INVALID_NAME,   ERROR_DIRECTORY,
                                         ERROR_NOT_READY,      ERROR_DELETE_PENDING};
  return includes(k_codes, code);
}

Handle open_itself(const Path& path, DWORD access, DWORD sharing) {
  return Handle(CreateFileW(long_name(path).c_str(), access, sharing, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
}

Entry look_at(const Path& path, const Attempt& attempt) {
  if (!path.is_windows()) {
    return path.is_root() ? Entry{{FileType::directory, k_folder_mode}} : Entry{};
  }
  WIN32_FILE_ATTRIBUTE_DATA data{};
  if (GetFileAttributesExW(long_name(path).c_str(), GetFileExInfoStandard, &data) == 0) {
    attempt.check(means_missing(GetLastError()));
    return {};
  }
  const bool is_folder = (data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  Entry entry{{.type = is_folder ? FileType::directory : FileType::regular,
               .mode = is_folder ? k_folder_mode : k_file_mode,
               .uid = own_uid(),
               .gid = own_uid(),
               .size = (uint64_t{data.nFileSizeHigh} << 32U) | data.nFileSizeLow,
               .modified = seconds_of(data.ftLastWriteTime)},
              data.dwFileAttributes};
  if ((data.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && !path.is_root()) {
    read_link(path, entry);
  }
  return entry;
}

Path follow_links(const Path& path, const Attempt& attempt) {
  return follow_links(path, attempt, 0);
}

Strings names_in(const Path& folder, const Attempt& attempt) {
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(long_name(folder / "*").c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) {
    attempt.check(means_missing(GetLastError()));
    return {};
  }
  const std::shared_ptr<void> owner(search, FindClose);
  Strings names;
  do {
    if (std::string name = to_utf8(&found.cFileName[0]); name != "." && name != "..") {
      names.push_back(std::move(name));
    }
  } while (FindNextFileW(search, &found) != 0);
  attempt.check(GetLastError() == ERROR_NO_MORE_FILES);
  std::ranges::sort(names);
  return names;
}

Path nearest_existing(const Path& path) {
  Path nearest = path;
  while (!nearest.is_root() &&
         GetFileAttributesW(long_name(nearest).c_str()) == INVALID_FILE_ATTRIBUTES) {
    nearest = nearest.parent();
  }
  return nearest;
}

void require_windows_path(const Path& path) {
  if (!path.is_windows()) {
    throw Error(path.str() + " is not a path on Windows", R"(start it with a drive, as in C:\)");
  }
  for (const auto& part : path.parts()) {
    if (const std::string fault = windows_name_fault(part); !fault.empty()) {
      throw Error(path.str() + " is not a path on Windows: '" + part + "' " + fault,
                  "choose another name");
    }
  }
}

Place::Place(const Path& root, const Path& path, const Attempt& attempt) {
  require_windows_path(path.parent());
  m_path = hold(path.parent(), attempt, 0) / path.name();
  if (root.is_windows() && !m_path.is_within(root)) {
    attempt.fail("it lies outside " + root.str());
  }
}

Path Place::hold(const Path& folder, const Attempt& attempt, int links) {
  Path done = folder.root();
  for (const auto& part : folder.parts()) {
    done = done / part;
    // Only a handle that may read keeps others from renaming. Some folders may only be passed.
    m_held.push_back(
        open_itself(done, FILE_LIST_DIRECTORY | READ_CONTROL, FILE_SHARE_READ | FILE_SHARE_WRITE));
    const Entry entry = look_at(done, attempt);
    const bool is_link = entry.state.type == FileType::link;
    if (entry.is_opaque_link || (is_link && !has_trusted_owner(open_itself(done, READ_CONTROL)))) {
      attempt.fail(done.str() + " is a link that someone else may have planted",
                   "remove the link, or name the folder that it leads to");
    }
    if (is_link) {
      if (++links > k_most_links) {
        attempt.fail(k_loop);
      }
      done = hold(done.parent() / entry.state.link_target, attempt, links);
    }
  }
  return done;
}

}  // namespace provision::host
