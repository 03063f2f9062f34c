#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct z_stream_s;  // NOLINT(readability-identifier-naming): it is zlib's.

namespace provision::fetch {

// Decompresses gzip and checks its CRCs, which libarchive does not.
class Gunzip {
 public:
  // A source returns the next bytes, or none at the end. They stay valid until its next call.
  using Source = std::function<std::string_view()>;

  explicit Gunzip(Source source);
  ~Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  // The result is empty at the end, and after a fault.
  std::string_view read();
  [[nodiscard]] const std::optional<std::string>& fault() const { return m_fault; }

 private:
  Source m_source;
  std::unique_ptr<z_stream_s> m_stream;
  std::string m_buffer;
  std::optional<std::string> m_fault;
  bool m_is_between_members = false;
  bool m_has_ended = false;
};

}  // namespace provision::fetch
