#include "host/files.hpp"

#include <chrono>

#include "host/system_disk.hpp"

namespace provision::host {
namespace {

constexpr uint64_t k_second = 1'000'000'000;

bool is_in_whole_seconds(const Stamp& stamp) {
  return stamp.changed % k_second == 0;
}

// A second write within one tick of the file system's clock would leave the stamp as it is.
bool has_settled(const Stamp& stamp) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const uint64_t tick = is_in_whole_seconds(stamp) ? 2 * k_second : k_second / 50;
  return stamp.changed + tick < static_cast<uint64_t>(std::chrono::nanoseconds(now).count());
}

}  // namespace

Sha256 Disk::hash(const Path& path) const {
  Sha256Stream digest;
  stream(path, [&](std::string_view data) { digest.update(data); });
  return digest.finish();
}

Files::Files(const Path& root) : m_disk(std::make_shared<SystemDisk>(root)) {}

Files Files::as(const User& user) const {
  return Files(m_disk->as(user)).remembering(m_hashes);
}

Files Files::remembering(std::shared_ptr<KnownHashes> hashes) const {
  Files files = *this;
  files.m_hashes = std::move(hashes);
  return files;
}

void Files::vouch_for(const Path& path, const Sha256& hash, std::optional<int64_t> modified) const {
  const auto stamp = m_hashes ? m_disk->stamp_of(path) : std::nullopt;
  if (stamp && !is_in_whole_seconds(*stamp) &&
      (!modified || stamp->modified == static_cast<uint64_t>(*modified) * k_second)) {
    m_hashes->add(*stamp, hash);
  }
}

Sha256 Files::hash(const Path& path) const {
  const auto stamp = m_hashes ? m_disk->stamp_of(path) : std::nullopt;
  if (const auto known = stamp ? m_hashes->find(*stamp) : std::nullopt) {
    return *known;
  }
  const bool is_worth_keeping = stamp && has_settled(*stamp);
  Sha256 hash = m_disk->hash(path);
  if (is_worth_keeping && m_disk->stamp_of(path) == stamp) {
    m_hashes->add(*stamp, hash);
  }
  return hash;
}

void Files::write(const Path& path, std::string_view data, const Permissions& permissions) const {
  const auto file = begin_write(path, permissions);
  file->write(data);
  file->commit(true, std::nullopt);
}

}  // namespace provision::host
