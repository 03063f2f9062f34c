#include "fetch/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <clocale>
#include <utility>

#include "fetch/fault.hpp"
#include "host/system.hpp"
#include "host/workers.hpp"
#include "util/error.hpp"
#include "util/limits.hpp"

namespace provision::fetch {
namespace {

constexpr size_t k_block_size = size_t{256} * 1024;

// libarchive turns names into the encoding of the locale, which in this program is "C". A tar's
// names then keep their bytes, as they should, but a zip's are lost unless they are ASCII.
class Utf8Locale {
 public:
  Utf8Locale() : m_previous(std::setlocale(LC_CTYPE, nullptr)) {
    for (const char* name : {"C.UTF-8", "en_US.UTF-8", ".UTF-8"}) {
      if (std::setlocale(LC_CTYPE, name) != nullptr) {
        return;
      }
    }
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { std::setlocale(LC_CTYPE, m_previous.c_str()); }

 private:
  std::string m_previous;
};

// Windows's names are Unicode, so a name that states no encoding is taken as UTF-8.
void take_names_for_utf8(archive* reader) {
  if (host::is_windows()) {
    archive_read_set_format_option(reader, nullptr, "hdrcharset", "UTF-8");
  }
}

FileType type_of(archive_entry* entry) {
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
      return FileType::regular;
    case AE_IFDIR:
      return FileType::directory;
    case AE_IFLNK:
      return FileType::link;
    default:
      return FileType::other;
  }
}

std::optional<std::string> text_of(const char* text) {
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

void send_zeros(int64_t count, const host::ByteSink& sink) {
  static const std::string zeros(k_block_size, '\0');
  for (; count > 0; count -= static_cast<int64_t>(zeros.size())) {
    stop_if_interrupted();
    sink(std::string_view(zeros).substr(0, static_cast<size_t>(count)));
  }
}

// conda's own tools write metadata.json first, and compress no member.
bool is_conda_package(const Path& file) {
  const std::string start = host::Files().read_start(file, 128).value_or("");
  return start.starts_with("PK") && contains(start, "metadata.json") &&
         contains(start, "conda_pkg_format_version");
}

la_ssize_t read_member(archive* /*inner*/, void* outer, const void** data) {
  size_t size = 0;
  la_int64_t offset = 0;
  const int status = archive_read_data_block(static_cast<archive*>(outer), data, &size, &offset);
  if (status == ARCHIVE_EOF) {
    return 0;
  }
  return status == ARCHIVE_OK ? static_cast<la_ssize_t>(size) : -1;
}

la_ssize_t read_gunzipped(archive* /*inner*/, void* source, const void** data) {
  auto& gunzip = *static_cast<Gunzip*>(source);
  const std::string_view piece = gunzip.read();
  *data = piece.data();
  return gunzip.fault() ? -1 : static_cast<la_ssize_t>(piece.size());
}

int open_file(archive* reader, const Path& file) {
  return archive_read_open_filename(reader, host::name_for_libraries(file).c_str(), k_block_size);
}

}  // namespace

ArchiveReader::ArchiveReader(const Path& file)
    : m_file(file), m_archive(archive_read_new(), archive_read_free) {
  const auto start = host::Files().read_start(file, 2);
  if (!start) {
    throw Error(fmt::format("there is no archive at {}", file.str()));
  }
  m_is_zip = start == "PK";
  archive* reader = m_archive.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_tar(reader);
  // The streaming zip reader would accept a file without its directory, and so without modes.
  archive_read_support_format_zip_seekable(reader);
  take_names_for_utf8(reader);
  if (start == "\x1f\x8b") {
    open_outer_as_gzip();
  }
  if ((m_gunzip ? archive_read_open(reader, m_gunzip.get(), nullptr, read_gunzipped, nullptr)
                : open_file(reader, file)) != ARCHIVE_OK) {
    fail();
  }
  if (is_conda_package(file)) {
    enter_conda_package();
  }
}

void ArchiveReader::open_outer_as_gzip() {
  m_outer = {archive_read_new(), archive_read_free};
  archive_read_support_format_raw(m_outer.get());
  if (open_file(m_outer.get(), m_file) != ARCHIVE_OK ||
      archive_read_next_header(m_outer.get(), &m_entry) != ARCHIVE_OK) {
    fail();
  }
  m_gunzip = std::make_unique<Gunzip>([outer = m_outer.get()] {
    const void* data = nullptr;
    const la_ssize_t size = read_member(nullptr, outer, &data);
    return std::string_view(static_cast<const char*>(data),
                            static_cast<size_t>(std::max<la_ssize_t>(size, 0)));
  });
}

// The CRC comes after the tar's end.
void ArchiveReader::check_rest_of_gzip() {
  for (size_t size = 1; size > 0; m_unpacked += size) {
    stop_if_interrupted();
    reach(0);
    size = m_gunzip->read().size();
  }
  if (m_gunzip->fault()) {
    fail();
  }
}

void ArchiveReader::enter_conda_package() {
  for (std::string name; !matches_glob("pkg-*.tar.zst", name);) {
    if (archive_read_next_header(m_archive.get(), &m_entry) != ARCHIVE_OK) {
      fail();
    }
    name = text_of(archive_entry_pathname(m_entry)).value_or("");
  }
  m_outer = std::move(m_archive);
  m_archive = {archive_read_new(), archive_read_free};
  m_is_zip = false;
  archive_read_support_filter_zstd(m_archive.get());
  archive_read_support_format_tar(m_archive.get());
  take_names_for_utf8(m_archive.get());
  if (archive_read_open(m_archive.get(), m_outer.get(), nullptr, read_member, nullptr) !=
      ARCHIVE_OK) {
    fail();
  }
}

std::optional<Member> ArchiveReader::next() {
  stop_if_interrupted();
  const auto locale = m_is_zip ? std::make_unique<Utf8Locale>() : nullptr;
  const int status = archive_read_next_header(m_archive.get(), &m_entry);
  if (status == ARCHIVE_EOF) {
    if (m_gunzip) {
      check_rest_of_gzip();
    }
    return std::nullopt;
  }
  // A warning is about a name that is not ASCII, whose bytes are kept, or an unknown attribute.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
    fail();
  }
  using host::name_from_libraries;
  auto name =
      name_from_libraries(archive_entry_pathname(m_entry), archive_entry_pathname_w(m_entry));
  if (!name) {
    fail();
  }
  Member member{
      .number = m_count++,
      .name = std::move(*name),
      .type = type_of(m_entry),
      .mode = {archive_entry_perm(m_entry)},
      .modified = archive_entry_mtime(m_entry),
      .link_target =
          name_from_libraries(archive_entry_symlink(m_entry), archive_entry_symlink_w(m_entry))
              .value_or(""),
      .hard_link_target =
          name_from_libraries(archive_entry_hardlink(m_entry), archive_entry_hardlink_w(m_entry)),
  };
  limits::k_archive_entries.require(m_count, "the archive");
  limits::k_entry_name.require(std::max(member.name.size(), member.link_target.size()),
                               "a name in the archive");
  m_name_bytes += member.name.size() + member.link_target.size();
  limits::k_entry_names.require(m_name_bytes, "the length of all names in the archive");
  m_unpacked += std::exchange(m_size, 0);
  reach(archive_entry_size(m_entry));
  return member;
}

// A member may hold more than it states, so both sizes count against the limit.
void ArchiveReader::reach(int64_t size) {
  m_size = std::max(m_size, static_cast<uint64_t>(std::max<int64_t>(size, 0)));
  limits::k_unpacked_size.require(m_unpacked + m_size, "the archive's unpacked size");
}

void ArchiveReader::stream(const host::ByteSink& sink) {
  int64_t position = 0;
  while (true) {
    stop_if_interrupted();
    const void* data = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    const int status = [&] {
      const host::GivingWay working;
      return archive_read_data_block(m_archive.get(), &data, &size, &offset);
    }();
    if (status == ARCHIVE_EOF) {
      break;
    }
    if (status != ARCHIVE_OK || (size > 0 && offset < position)) {
      fail();
    }
    if (size > 0) {
      reach(offset);
      send_zeros(offset - position, sink);
      sink({static_cast<const char*>(data), size});
      position = offset + static_cast<int64_t>(size);
    }
  }
  send_zeros(archive_entry_size(m_entry) - position, sink);
}

void ArchiveReader::fail() const {
  const auto reason = m_gunzip && m_gunzip->fault()
                          ? m_gunzip->fault()
                          : text_of(archive_error_string(m_archive.get()));
  throw Error(Problem{
      .message = fmt::format("cannot read the archive: {}", reason.value_or("it is damaged")),
      .hint = "it must be a whole zip or tar file; a tar may be compressed with gzip, bzip2, xz or "
              "zstd",
      .details = {"in " + m_file.str()},
      .kind = ProblemKind::bad_archive,
  });
}

}  // namespace provision::fetch
