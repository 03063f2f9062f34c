#include "fetch/partial_file.hpp"

#include <fstream>

#include "fetch/fault.hpp"
#include "fetch/gunzip.hpp"
#include "host/system.hpp"
#include "util/limits.hpp"

namespace provision::fetch {
namespace {

Path lock_of(const Path& place) {
  return Path(place.str() + ".lock");
}

// Returns whether the file is sound gzip, and its content within the limit on downloads.
bool gunzip_file(const Path& path, const host::ByteSink& sink) {
  std::ifstream file(host::name_for_libraries(path), std::ios::binary);
  std::string piece(size_t{1} << 16U, ' ');
  Gunzip gunzip([&] {
    file.read(piece.data(), std::ssize(piece));
    return std::string_view(piece.data(), static_cast<size_t>(file.gcount()));
  });
  uint64_t total = 0;
  for (auto data = gunzip.read(); !data.empty(); data = gunzip.read()) {
    stop_if_interrupted();
    total += data.size();
    if (total > limits::k_download_size.most) {
      return false;
    }
    sink(data);
  }
  return !gunzip.fault();
}

}  // namespace

std::unique_ptr<PartialFile> PartialFile::claim(const Path& place) {
  const host::Files files;
  files.make_folders(place.parent(), {.mode = k_private_folder_mode});
  auto lock = files.try_lock(lock_of(place));
  return lock ? std::make_unique<PartialFile>(place, std::move(lock)) : nullptr;
}

PartialFile::PartialFile(Path place, std::unique_ptr<host::FileLock> lock)
    : m_place(std::move(place)), m_path(m_place.str() + ".part"), m_lock(std::move(lock)) {
  if (m_files.inspect(m_path).exists()) {
    m_files.stream(m_path, [this](std::string_view data) {
      m_hash.update(data);
      m_size += data.size();
    });
  }
}

bool PartialFile::looks_like_web_page() const {
  const std::string start = to_lower(m_files.read_start(m_path, 256).value_or(""));
  return contains(start, "<!doctype html") || contains(start, "<html");
}

void PartialFile::append(std::string_view data) {
  if (!m_file) {
    m_file = m_files.open_for_append(m_path);
  }
  m_file->write(data);
  m_hash.update(data);
  m_size += data.size();
}

Sha256 PartialFile::finish() {
  append({});  // An empty download is a file too.
  m_file.reset();
  return m_hash.finish();
}

// Nothing is written before the hash is known to be right.
bool PartialFile::decode_to(const Sha256& wanted) {
  Sha256Stream hash;
  if (!gunzip_file(m_path, [&](std::string_view data) { hash.update(data); }) ||
      hash.finish() != wanted) {
    return false;
  }
  const Path decoded(m_place.str() + ".decoded.part");
  m_files.remove(decoded);
  auto file = m_files.open_for_append(decoded);
  gunzip_file(m_path, [&](std::string_view data) { file->write(data); });
  file.reset();
  m_files.rename(decoded, m_path);
  m_size = m_files.inspect(m_path).size;
  return true;
}

// No sync is needed, since each run hashes a cached file before it uses it.
void PartialFile::publish() {
  m_files.rename(m_path, m_place);
  remove_traces();
}

void PartialFile::discard() {
  m_file.reset();
  m_files.remove(m_path);
  m_hash = Sha256Stream();
  m_size = 0;
}

// Removing a lock's file can give the lock to two processes at once. That is harmless only now,
// because each of them looks into the cache before it writes.
void PartialFile::remove_traces() {
  m_files.remove(m_path);
  m_files.remove(lock_of(m_place));
}

}  // namespace provision::fetch
