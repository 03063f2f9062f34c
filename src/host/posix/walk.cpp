#include "host/posix/walk.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

#include "host/posix/planted.hpp"

namespace provision::host {
namespace {

bool means_missing(int code) {
  return code == ENOENT || code == ENOTDIR;
}

void require_regular(const FileStatus& status, const Attempt& attempt) {
  if (S_ISDIR(status.st_mode)) {
    attempt.fail("it is a folder");
  }
  if (S_ISLNK(status.st_mode)) {
    attempt.fail("it is a link");
  }
  if (!S_ISREG(status.st_mode)) {
    attempt.fail("it is not a regular file");
  }
}

// It fails before Linux 5.6. The numbers are those of linux/openat2.h, which old systems lack.
Descriptor open_without_links(const Descriptor& root, const Path& path, uint64_t flags) {
  constexpr long k_openat2 = 437;
  constexpr uint64_t k_no_symlinks = 0x04;
  constexpr uint64_t k_beneath = 0x08;
  const std::array<uint64_t, 3> how{O_CLOEXEC | flags, 0, k_no_symlinks | k_beneath};
  const char* relative = path.is_root() ? "." : path.str().c_str() + 1;
  return Descriptor(
      static_cast<int>(syscall(k_openat2, root.get(), relative, how.data(), sizeof how)));
}

class Walker {
 public:
  Walker(const Descriptor& root, Last last) : m_root(root), m_last(last) {}

  Place walk(const Path& path) {
    auto place = leap(path);
    return place ? std::move(*place) : take_steps(path);
  }

  std::optional<Place> walk_if_there(const Path& path) {
    auto place = leap(path);
    return place || m_lacks_folder ? std::move(place) : take_steps(path);
  }

 private:
  Place take_steps(const Path& path) {
    put_ahead(path.str());
    while (!m_ahead.empty() && (m_obstacle == 0 || means_missing(m_obstacle))) {
      const std::string name = std::move(m_ahead.back());
      m_ahead.pop_back();
      step(name);
      judge_planted_links();
    }
    return finish();
  }

  // Where no link is on the way, there is nothing to judge, and one call does for all the steps.
  [[nodiscard]] std::optional<Place> leap(const Path& path) {
    Place place{.reached = m_last == Last::enter ? path : path.parent(), .resolved = path};
    if (place.reached.is_root() || path.is_windows()) {
      return std::nullopt;
    }
    place.folder = open_without_links(m_root, place.reached, O_PATH | O_DIRECTORY);
    if (!place.folder.is_open()) {
      m_lacks_folder = means_missing(errno);
      return std::nullopt;
    }
    place.name = m_last == Last::enter ? "." : path.name();
    if (m_last == Last::follow &&
        (read_link(place.folder, place.name) || (errno != EINVAL && errno != ENOENT))) {
      return std::nullopt;
    }
    return place;
  }

  [[nodiscard]] const Descriptor& here() const {
    return m_folders.empty() ? m_root : m_folders.back();
  }

  void put_ahead(std::string_view text) {
    Strings names = split(text, '/');
    std::erase_if(names, [](const std::string& name) { return name.empty() || name == "."; });
    m_ahead.insert(m_ahead.end(), names.rbegin(), names.rend());
  }

  void step(const std::string& name) {
    const bool is_last = m_ahead.empty();
    if (name == "..") {
      go_up();
    } else if (m_obstacle != 0 || (is_last && m_last == Last::keep)) {
      m_not_entered.push_back(name);
    } else if (!is_last || m_last == Last::enter) {
      enter(name);
    } else if (!follow(name)) {
      stop_at(name, errno == EINVAL || errno == ENOENT ? 0 : errno);
    }
  }

  // Like `realpath -m`, ".." also takes back a missing name, so what comes after it is resolved.
  void go_up() {
    if (!m_not_entered.empty()) {
      m_not_entered.pop_back();
      m_obstacle = m_not_entered.empty() ? 0 : m_obstacle;
    } else if (!m_folders.empty()) {
      m_folders.pop_back();
      m_reached = m_reached.parent();
    }
  }

  void enter(const std::string& name) {
    Descriptor folder = open_in(here(), name, O_PATH | O_DIRECTORY);
    const int code = errno;
    if (folder.is_open()) {
      m_folders.push_back(std::move(folder));
      m_reached = m_reached / name;
    } else if (code != ENOTDIR || !follow(name)) {
      stop_at(name, code);
    }
  }

  bool follow(const std::string& name) {
    // One handle serves both calls, so that the owner is that of the link that was read.
    const Descriptor link = read_link(here(), name) ? open_in(here(), name, O_PATH) : Descriptor();
    const auto target = link.is_open() ? read_link(link, "") : std::nullopt;
    if (!target) {
      return false;
    }
    if (++m_links > k_link_limit) {
      stop_at(name, ELOOP);
      return true;
    }
    const Path path = m_reached / name;
    if (auto planted =
            planted_link(path, status_of(link, Attempt("inspect", path)), here(), m_root)) {
      m_planted.emplace_back(std::move(*planted), m_ahead.size());
    }
    if (target->starts_with('/')) {
      m_folders.clear();
      m_reached = Path();
    }
    put_ahead(*target);
    return true;
  }

  // Judges the planted links whose targets have now been walked to their end.
  void judge_planted_links() {
    for (; !m_planted.empty() && m_planted.back().second >= m_ahead.size(); m_planted.pop_back()) {
      FileStatus end{};
      if (m_not_entered.empty() ||
          fstatat(here().get(), m_not_entered.front().c_str(), &end, AT_SYMLINK_NOFOLLOW) < 0) {
        end = status_of(here(), Attempt("inspect", m_reached));
      }
      if (m_obstacle == 0 || means_missing(m_obstacle)) {
        m_planted.back().first.require_leads_home(end, m_reached / join(m_not_entered, "/"));
      }
    }
  }

  void stop_at(const std::string& name, int obstacle) {
    m_not_entered.push_back(name);
    m_obstacle = obstacle;
  }

  Place finish() {
    Place place;
    place.folder = m_folders.empty() ? Descriptor(fcntl(m_root.get(), F_DUPFD_CLOEXEC, 0))
                                     : std::move(m_folders.back());
    place.obstacle = place.folder.is_open() ? m_obstacle : errno;
    place.reached = m_reached;
    place.name = m_not_entered.empty() ? "." : m_not_entered.front();
    place.resolved = m_reached / join(m_not_entered, "/");
    return place;
  }

  const Descriptor& m_root;
  Last m_last;
  Strings m_ahead;  // The next name is at the back.
  std::vector<Descriptor> m_folders;
  Path m_reached;
  Strings m_not_entered;
  // Each link comes with the number of names that follow it.
  std::vector<std::pair<PlantedLink, size_t>> m_planted;
  int m_obstacle = 0;
  bool m_lacks_folder = false;
  int m_links = 0;
};

}  // namespace

bool Place::was_reached(const Attempt& attempt) const {
  if (obstacle != 0 && !means_missing(obstacle)) {
    attempt.fail(obstacle);
  }
  return obstacle == 0;
}

void Place::require(const Attempt& attempt) const {
  if (!was_reached(attempt)) {
    const std::string where = (reached / name).str();
    attempt.fail(obstacle == ENOENT ? "there is no folder " + where : where + " is not a folder");
  }
}

std::optional<FileStatus> Place::status(const Attempt& attempt) const {
  if (!was_reached(attempt)) {
    return std::nullopt;
  }
  FileStatus found{};
  const int result = fstatat(folder.get(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW);
  if (result < 0 && errno == ENOENT) {
    return std::nullopt;
  }
  attempt.check(result);
  return found;
}

std::optional<Descriptor> Place::open_regular(int flags, const Attempt& attempt) const {
  const auto found = status(attempt);
  if (!found) {
    return std::nullopt;
  }
  require_regular(*found, attempt);  // Merely opening a device can set it off.
  Descriptor file = open_in(folder, name, flags);
  if (!file.is_open() && errno == ENOENT) {
    return std::nullopt;
  }
  attempt.check(file.get());
  for (const FileStatus& seen : {*found, status_of(file, attempt)}) {
    require_regular(seen, attempt);
    const bool is_public = (flags & O_ACCMODE) == O_RDONLY && (seen.st_mode & S_IROTH) != 0;
    if (!is_public && is_planted_file(seen, folder)) {
      refuse_planted_file(attempt);
    }
  }
  return file;
}

Place walk(const Descriptor& root, const Path& path, Last last) {
  return Walker(root, last).walk(path);
}

std::optional<Place> walk_if_there(const Descriptor& root, const Path& path, Last last) {
  return Walker(root, last).walk_if_there(path);
}

std::optional<Descriptor> reach_directly(const Descriptor& root, const Path& path, Last last) {
  if (path.is_windows()) {
    return std::nullopt;
  }
  Descriptor handle =
      open_without_links(root, path, O_PATH | (last == Last::keep ? O_NOFOLLOW : 0));
  if (!handle.is_open() && !means_missing(errno)) {
    return std::nullopt;
  }
  return handle;
}

std::optional<ReadableFile> open_directly(const Descriptor& root, const Path& path) {
  // Merely opening a device can set it off, and a private file with two names may be planted.
  const auto is_plain = [](const FileStatus& status) {
    return S_ISREG(status.st_mode) && (status.st_nlink == 1 || (status.st_mode & S_IROTH) != 0);
  };
  FileStatus status{};
  if (path.is_windows() ||
      fstatat(root.get(), path.str().c_str() + 1, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !is_plain(status)) {
    return std::nullopt;
  }
  Descriptor file = open_without_links(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file.is_open() || fstat(file.get(), &status) != 0 || !is_plain(status)) {
    return std::nullopt;
  }
  return ReadableFile{std::move(file), static_cast<size_t>(status.st_size)};
}

std::optional<std::string> read_link(const Descriptor& folder, const std::string& name) {
  std::array<char, PATH_MAX>
      target;  // NOLINT(*-member-init): filling it takes longer than the call.
  const ssize_t size = readlinkat(folder.get(), name.c_str(), target.data(), target.size());
  if (size < 0) {
    return std::nullopt;
  }
  return std::string(target.data(), static_cast<size_t>(size));
}

}  // namespace provision::host
