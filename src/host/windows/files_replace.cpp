// These are the calls of SystemDisk that put something in place in one move.

#include "host/windows/moves.hpp"
#include "host/windows/security.hpp"
#include "host/windows/win32.hpp"

namespace provision::host {
namespace {

// A file or link that waits beside its final place, under a name of its own.
class Staged {
 public:
  using Maker = std::function<bool(const Path& temporary, const Path& final)>;

  Staged(const Path& root, const Path& path, Attempt attempt, const Maker& make)
      : m_attempt(std::move(attempt)), m_place(root, path, m_attempt) {
    const Path& final = m_place.path();
    require_windows_path(final);
    if (look_at(final, m_attempt).state.type == FileType::directory) {
      m_attempt.fail("it is a folder");
    }
    m_temporary = make_with_unique_name(
        final.parent(), k_temporary_prefix, [&](const Path& name) { return make(name, final); },
        m_attempt);
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;

  // A stray file is less harm than ending the run.
  ~Staged() {
    best_effort([this] { remove_entry(m_temporary, m_attempt); });
  }

  [[nodiscard]] const Attempt& attempt() const { return m_attempt; }
  void publish(bool sync) const { move_over(m_temporary, m_place.path(), sync, m_attempt); }

 private:
  Attempt m_attempt;
  Place m_place;
  Path m_temporary;
};

class StagedFile final : public AtomicFile {
 public:
  StagedFile(const Path& root, const Path& path, const Permissions& permissions)
      : m_staged(root, path, Attempt("write", path), [&](const Path& temporary, const Path& final) {
          return create(temporary, final, permissions);
        }) {}
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() override { m_file.close(); }  // It must close before m_staged deletes it.

  void write(std::string_view data) override {
    m_staged.attempt().check(write_all(m_file.get(), data));
  }

  void commit(bool sync, std::optional<int64_t> modified) override {
    if (modified) {
      const FILETIME time = file_time_of(*modified);
      SetFileTime(m_file.get(), nullptr, nullptr, &time);  // FAT has no years before 1980.
    }
    if (sync) {
      m_staged.attempt().check(FlushFileBuffers(m_file.get()));
    }
    m_file.close();
    m_staged.publish(sync);
  }

 private:
  bool create(const Path& temporary, const Path& final, const Permissions& permissions) {
    constexpr DWORD k_kept =
        FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_READONLY;
    const Entry old = look_at(final, Attempt("write", final));
    const bool replaces = old.state.type == FileType::regular;
    Access access(permissions.mode);
    if (replaces && access.is_inherited()) {
      access = Access::like(final);
    }
    SECURITY_ATTRIBUTES security = access.attributes();
    m_file = Handle(CreateFileW(long_name(temporary).c_str(), GENERIC_WRITE, 0, &security,
                                CREATE_NEW, replaces ? old.attributes & k_kept : 0, nullptr));
    return m_file.is_open();
  }

  Handle m_file;  // It is set while m_staged is made, so it must come first.
  Staged m_staged;
};

}  // namespace

std::unique_ptr<AtomicFile> SystemDisk::begin_write(const Path& path,
                                                    const Permissions& permissions) const {
  return std::make_unique<StagedFile>(m_root->folder, m_root->locate(path), permissions);
}

// inspect() counts no hard links here, so nothing is planned that needs this.
std::unique_ptr<AtomicFile> SystemDisk::begin_overwrite(const Path& path, uint64_t /*size*/,
                                                        const Permissions& /*permissions*/) const {
  Attempt("write in place", path).fail("that is not done on Windows");
}

void SystemDisk::make_link(const Path& path, const std::string& target,
                           const Permissions& /*owner*/) const {
  constexpr DWORD k_in_developer_mode = 2;  // Older headers lack this flag.
  const Attempt attempt("make the link", path);
  const std::wstring text = to_wide(replace_all(target, "/", "\\"));
  const auto make = [&](const Path& temporary, const Path& final) {
    const bool to_folder = follow(final.parent() / target).type == FileType::directory;
    const DWORD flags = k_in_developer_mode | (to_folder ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0);
    if (CreateSymbolicLinkW(long_name(temporary).c_str(), text.c_str(), flags) == 0) {
      return false;
    }
    if (look_at(temporary, attempt).state.type != FileType::link) {
      attempt.fail("this system makes no symbolic links");
    }
    return true;
  };
  Staged(m_root->folder, m_root->locate(path), attempt, make).publish(false);
}

void SystemDisk::make_hard_link(const Path& path, const Path& existing) const {
  const Attempt attempt("link " + path.str() + " to", existing);
  const Place from(m_root->folder, m_root->locate(existing), attempt);
  const auto make = [&](const Path& temporary, const Path& /*final*/) {
    return CreateHardLinkW(long_name(temporary).c_str(), long_name(from.path()).c_str(), nullptr) !=
           0;
  };
  Staged(m_root->folder, m_root->locate(path), attempt, make).publish(false);
}

void SystemDisk::rename(const Path& from, const Path& to) const {
  const Attempt attempt("move " + from.str() + " to", to);
  const Place source(m_root->folder, m_root->locate(from), attempt);
  const Place target(m_root->folder, m_root->locate(to), attempt);
  require_windows_path(target.path());
  move_over(source.path(), target.path(), false, attempt);
}

}  // namespace provision::host
