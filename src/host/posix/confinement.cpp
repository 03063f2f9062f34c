// The child opens what it will show of this machine, changes its root, and only then mounts.
// So the kernel itself keeps every mount point inside the tree, and no mount can hide a source.

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cerrno>

#include "host/files.hpp"
#include "host/posix/child.hpp"
#include "host/posix/descriptor.hpp"
#include "host/posix/mount_table.hpp"
#include "host/posix/walk.hpp"

namespace provision::host {
namespace {

struct Bind {
  Path source;  // It has no links.
  Path target;
  bool is_folder = false;
  bool read_only = false;
  // The child opens the source's folder and keeps the descriptor here.
  std::shared_ptr<int> handle = std::make_shared<int>(-1);
};

bool make_empty_file(const Path& path) {
  return Descriptor(open(path.str().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, k_file_mode.bits))
      .is_open();
}

class Confiner {
 public:
  explicit Confiner(const Confinement& confinement)
      : m_root(m_machine.resolve(confinement.root)),
        m_tree(m_root),
        m_mounts(read_mount_table()),
        m_run(tree_folder("/run")) {
    choose_system_folders();
    choose_shares(confinement.shares);
    choose_resolver_files();

    enter_namespace();
    enter_tree(confinement.read_only);
    for (const auto& bind : m_system_binds) {
      mount_bind(bind);
    }
    mount_scratch_folders();
    for (const auto& bind : m_binds) {
      mount_bind(bind);
    }
    add("enter " + m_root.str(), [] { return chdir("/") == 0; });
  }

  Preparations take() { return std::move(m_steps); }

 private:
  void add(std::string what, std::function<bool()> call) {
    m_steps.push_back({std::move(what), std::move(call)});
  }

  [[nodiscard]] std::optional<Path> tree_folder(const char* name) const {
    const Path path = m_tree.resolve(Path(name));
    const bool usable = !path.is_root() && m_tree.inspect(path).type == FileType::directory;
    return usable ? std::optional(path) : std::nullopt;
  }

  [[nodiscard]] bool is_scratch(const Path& path) const { return m_run && path.is_within(*m_run); }

  // Returns where `target` leads inside the tree, if something is there or can be made there.
  [[nodiscard]] std::optional<Path> mount_point(Path target) const {
    // Links are followed one by one, because those in a scratch folder will be hidden.
    for (int links = 0; links <= k_link_limit; ++links) {
      target = m_tree.resolve(target.parent()) / target.name();
      const FileState state = m_tree.inspect(target);
      if (is_scratch(target) || (state.exists() && state.type != FileType::link)) {
        return target;
      }
      if (!state.exists()) {
        break;
      }
      target = target.parent() / state.link_target;
    }
    return std::nullopt;
  }

  void choose_system_folders() {
    for (const char* name : {"/proc", "/sys", "/dev"}) {
      const Path source = m_machine.resolve(Path(name));
      if (const auto target = tree_folder(name); target && m_machine.inspect(source).exists()) {
        m_system_binds.push_back({source, *target, true, std::string_view(name) == "/sys"});
      }
    }
  }

  void choose_shares(const std::vector<Share>& shares) {
    for (const auto& share : shares) {
      const Attempt attempt("show " + share.source.str() + " inside", m_root);
      const Path source = m_machine.resolve(share.source);
      const FileState state = m_machine.inspect(source);
      if (!state.exists()) {
        attempt.fail(ENOENT);
      }
      const auto target = mount_point(share.target);
      if (!target) {
        const bool needs_run = share.target.is_within(k_share_folder);
        attempt.fail("the tree has no " + (needs_run ? "/run folder" : share.target.str()));
      }
      m_binds.push_back({source, *target, state.type == FileType::directory});
    }
    // A folder must come before what is shown inside it.
    std::ranges::stable_sort(m_binds, {}, &Bind::target);
  }

  // These files are read-only, so that no package's script edits this machine's. They go first, so
  // that a share of the same name wins.
  void choose_resolver_files() {
    for (const char* name : {"/etc/resolv.conf", "/etc/hosts"}) {
      const Path source = m_machine.resolve(Path(name));
      const auto target = mount_point(Path(name));
      if (target && m_machine.inspect(source).type == FileType::regular) {
        m_binds.insert(m_binds.begin(), {source, *target, false, true});
      }
    }
  }

  void enter_namespace() {
    add("make a private mount namespace", [] {
      return unshare(CLONE_NEWNS) == 0 &&
             mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
    });
    // Only a handle from the new namespace can be mounted in it.
    for (const auto* binds : {&m_system_binds, &m_binds}) {
      for (const auto& bind : *binds) {
        const Path folder = bind.is_folder ? bind.source : bind.source.parent();
        add("open " + folder.str(), [folder, handle = bind.handle] {
          *handle = open(folder.str().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
          return *handle >= 0;
        });
      }
    }
  }

  void enter_tree(bool read_only) {
    // "/" names what lies under a new mount on it, and "/.." the mount.
    const std::string root = m_root.is_root() ? "/.." : m_root.str();
    add("enter " + m_root.str(), [root] {
      return mount(root.c_str(), root.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0 &&
             chroot(root.c_str()) == 0;
    });
    if (read_only) {
      make_read_only(m_root, Path());
    }
  }

  // `target` shows `source`, and every mount below it.
  void make_read_only(const Path& source, const Path& target) {
    remount_read_only(target, restrictions_at(m_mounts, source), false);
    for (const auto& [point, restrictions] : m_mounts) {
      if (point != source && point.is_within(source)) {
        const size_t start = source.is_root() ? 1 : source.str().size() + 1;
        remount_read_only(target / point.str().substr(start), restrictions, true);
      }
    }
  }

  void remount_read_only(const Path& point, unsigned long restrictions, bool may_be_hidden) {
    add("make " + point.str() + " read-only inside " + m_root.str(), [=] {
      const unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY | restrictions;
      return mount(nullptr, point.str().c_str(), nullptr, flags, nullptr) == 0 ||
             (may_be_hidden && (errno == ENOENT || errno == EINVAL));
    });
  }

  void mount_bind(const Bind& bind) {
    const std::string name = bind.is_folder ? "." : bind.source.name();
    add("mount " + bind.source.str() + " on " + bind.target.str() + " inside " + m_root.str(),
        [bind, name] {
          return fchdir(*bind.handle) == 0 && mount(name.c_str(), bind.target.str().c_str(),
                                                    nullptr, MS_BIND | MS_REC, nullptr) == 0;
        });
    if (bind.read_only) {
      make_read_only(bind.source, bind.target);
    }
  }

  void mount_scratch_folders() {
    if (m_run) {
      const Path temporary = *m_run / k_private_temporary_folder.name();
      mount_tmpfs(*m_run, "mode=0755");
      make_folders(*m_run, temporary);
      mount_tmpfs(temporary, "mode=1777");
    }
  }

  void mount_tmpfs(const Path& folder, const char* options) {
    add("mount a tmpfs on " + folder.str() + " inside " + m_root.str(), [folder, options] {
      return mount("tmpfs", folder.str().c_str(), "tmpfs", MS_NOSUID | MS_NODEV, options) == 0;
    });
    for (const auto& bind : m_binds) {
      make_folders(folder, bind.is_folder ? bind.target : bind.target.parent());
      if (!bind.is_folder && bind.target.is_within(folder)) {
        add("make " + bind.target.str(), [file = bind.target] { return make_empty_file(file); });
      }
    }
  }

  // Does nothing for a `folder` that lies outside `tmpfs`.
  void make_folders(const Path& tmpfs, const Path& folder) {
    if (folder != tmpfs && folder.is_within(tmpfs)) {
      make_folders(tmpfs, folder.parent());
      add("make " + folder.str(), [folder] {
        return mkdir(folder.str().c_str(), k_folder_mode.bits) == 0 || errno == EEXIST;
      });
    }
  }

  Files m_machine;
  Path m_root;
  Files m_tree;
  MountTable m_mounts;
  std::optional<Path> m_run;
  std::vector<Bind> m_system_binds;
  std::vector<Bind> m_binds;
  Preparations m_steps;
};

}  // namespace

Preparations confinement_preparations(const Confinement& confinement) {
  if (geteuid() != 0) {
    Attempt("run a program inside", confinement.root).fail("only root can", "run this as root");
  }
  return Confiner(confinement).take();
}

}  // namespace provision::host
