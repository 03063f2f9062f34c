#include "fetch/archive_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <utility>

#include "fetch/fault.hpp"
#include "util/error.hpp"

namespace provision::fetch {

ArchiveWriter::ArchiveWriter(host::AtomicFile& file)
    : m_file(file), m_archive(archive_write_new(), archive_write_free) {
  const auto put = [](archive* /*writer*/, void* self, const void* data,
                      size_t size) -> la_ssize_t {
    auto& writer = *static_cast<ArchiveWriter*>(self);
    try {
      writer.m_file.write({static_cast<const char*>(data), size});
      return static_cast<la_ssize_t>(size);
    } catch (const Failure&) {
      writer.m_failure = std::current_exception();
      return -1;
    }
  };
  check(archive_write_set_format_gnutar(m_archive.get()) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(m_archive.get(), 0) == ARCHIVE_OK &&
        archive_write_open(m_archive.get(), this, nullptr, put, nullptr) == ARCHIVE_OK);
}

void ArchiveWriter::add(const std::string& name, std::string_view content, Mode mode) {
  begin(name, content.size(), mode);
  write(content);
}

Sha256 ArchiveWriter::add_file(const std::string& name, const Path& source, Mode mode) {
  const host::Files files;
  Sha256Stream hash;
  begin(name, files.follow(source).size, mode);
  files.stream(source, [&](std::string_view data) {
    stop_if_interrupted();
    hash.update(data);
    write(data);
  });
  return hash.finish();
}

void ArchiveWriter::finish() {
  check(archive_write_close(m_archive.get()) == ARCHIVE_OK);
}

void ArchiveWriter::begin(const std::string& name, uint64_t size, Mode mode) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), mode.bits);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  // GNU tar warns of the time 0.
  archive_entry_set_mtime(entry.get(), 1, 0);
  check(archive_write_header(m_archive.get(), entry.get()) == ARCHIVE_OK);
}

void ArchiveWriter::write(std::string_view data) {
  check(std::cmp_equal(archive_write_data(m_archive.get(), data.data(), data.size()), data.size()));
}

void ArchiveWriter::check(bool has_worked) const {
  if (m_failure) {
    std::rethrow_exception(m_failure);
  }
  if (!has_worked) {
    const char* reason = archive_error_string(m_archive.get());
    throw Error(std::string("cannot write the archive: ") +
                (reason != nullptr ? reason : "a file has grown meanwhile"));
  }
}

}  // namespace provision::fetch
