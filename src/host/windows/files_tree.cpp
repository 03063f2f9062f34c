// These are the calls of SystemDisk that make folders, set permissions and remove.

#include "host/system.hpp"
#include "host/windows/moves.hpp"
#include "host/windows/security.hpp"
#include "util/windows_names.hpp"

namespace provision::host {
namespace {

bool make_folder(const Path& path, const Access& access) {
  SECURITY_ATTRIBUTES security = access.attributes();
  return CreateDirectoryW(long_name(path).c_str(), &security) != 0;
}

void remove_all(const Path& path) {
  const Attempt attempt("remove", path);
  {
    const Handle held = open_itself(path, FILE_LIST_DIRECTORY, FILE_SHARE_READ | FILE_SHARE_WRITE);
    const Entry entry = look_at(path, attempt);
    if (entry.state.type == FileType::directory && !entry.is_opaque_link) {
      if ((entry.attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
          file_system_of(path) != file_system_of(path.parent())) {
        attempt.fail("it is another file system");
      }
      for (const auto& name : names_in(path, attempt)) {
        remove_all(path / name);
      }
      if (!names_in(path, attempt).empty()) {
        // Something was only put aside, and the folder can follow it at the next boot.
        MoveFileExW(long_name(path).c_str(), nullptr, MOVEFILE_DELAY_UNTIL_REBOOT);
        attempt.fail(ERROR_SHARING_VIOLATION);
      }
    }
  }
  remove_entry(path, attempt);
}

}  // namespace

void SystemDisk::make_folders(const Path& path, const Permissions& permissions) const {
  const Path located = m_root->locate(path);
  if (follow(located).type == FileType::directory) {
    return;
  }
  const Attempt attempt("make the folder", located);
  require_windows_path(located);
  if (located.is_root()) {
    attempt.fail("there is no such drive or share");
  }
  make_folders(located.parent(), {});
  const Place place(m_root->folder, located, attempt);
  if (!make_folder(place.path(), Access(permissions.mode))) {
    attempt.check(GetLastError() == ERROR_ALREADY_EXISTS);
    if (follow(located).type != FileType::directory) {  // Or another process was faster.
      attempt.fail("a file or a broken link is in its place");
    }
  }
}

Path SystemDisk::make_unique_folder(const Path& parent, std::string_view prefix) const {
  const Attempt attempt("make a folder in", parent);
  const std::string sample = std::string(prefix) + "0";
  if (const std::string fault = windows_name_fault(sample); !fault.empty()) {
    attempt.fail("its name " + fault);
  }
  const Place place(m_root->folder, m_root->locate(parent) / sample, attempt);
  const Access access(k_private_folder_mode);
  const auto make = [&](const Path& path) { return make_folder(path, access); };
  return parent / make_with_unique_name(place.path().parent(), prefix, make, attempt).name();
}

// Of all that permissions can say, only "private" has a meaning here.
void SystemDisk::set_permissions(const Path& path, const Permissions& permissions) const {
  const Attempt attempt("set the permissions of", path);
  const Place place(m_root->folder, m_root->locate(path), attempt);
  if (const Access access(permissions.mode); !access.is_inherited()) {
    const Handle file = open_itself(place.path(), READ_CONTROL | WRITE_DAC);
    attempt.check(file.is_open());
    access.apply_to(file, attempt);
  }
}

void SystemDisk::remove(const Path& path) const {
  const Attempt attempt("remove", path);
  if (inspect(path).exists()) {
    remove_entry(Place(m_root->folder, m_root->locate(path), attempt).path(), attempt);
  }
}

void SystemDisk::remove_tree(const Path& path) const {
  const Attempt attempt("remove", path);
  if (path.is_root()) {
    attempt.fail("it is the root folder");
  }
  if (inspect(path).exists()) {
    remove_all(Place(m_root->folder, m_root->locate(path), attempt).path());
  }
}

// Only an administrator can flush a disk. For others, a file that a crash damages is found by its
// hash in the next run.
void SystemDisk::sync(const Path& path) const {
  const std::string drive = resolve(path).root().str().substr(0, 2);
  const Handle disk(CreateFileW(to_wide(R"(\\.\)" + drive).c_str(), GENERIC_WRITE,
                                FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0,
                                nullptr));
  if (disk.is_open()) {
    FlushFileBuffers(disk.get());
  }
}

}  // namespace provision::host
