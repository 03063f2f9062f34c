#include "fetch/gunzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

namespace provision::fetch {

Gunzip::Gunzip(Source source)
    : m_source(std::move(source)),
      m_stream(std::make_unique<z_stream>()),
      m_buffer(size_t{256} * 1024, '\0') {
  constexpr int k_gzip_only = 16;
  if (inflateInit2(m_stream.get(), MAX_WBITS + k_gzip_only) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gunzip::~Gunzip() {
  inflateEnd(m_stream.get());
}

std::string_view Gunzip::read() {
  z_stream& stream = *m_stream;
  stream.next_out = reinterpret_cast<Bytef*>(m_buffer.data());
  stream.avail_out = static_cast<uInt>(m_buffer.size());
  while (stream.avail_out > 0 && !m_has_ended && !m_fault) {
    if (stream.avail_in == 0) {
      const std::string_view data = m_source();
      stream.next_in = reinterpret_cast<const Bytef*>(data.data());
      stream.avail_in = static_cast<uInt>(data.size());
    }
    // Like gzip, this reads any further member and ignores trailing padding.
    m_has_ended = m_is_between_members && (stream.avail_in == 0 || *stream.next_in != '\x1f');
    const int status = m_has_ended ? Z_OK : inflate(&stream, Z_NO_FLUSH);
    m_is_between_members = status == Z_STREAM_END;
    if (m_is_between_members) {
      inflateReset(&stream);
    } else if (status != Z_OK) {
      m_fault = std::string("gzip: ") + (stream.msg != nullptr ? stream.msg : "truncated input");
    }
  }
  return {m_buffer.data(), m_fault ? 0 : m_buffer.size() - stream.avail_out};
}

}  // namespace provision::fetch
