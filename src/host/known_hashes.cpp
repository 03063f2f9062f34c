#include "host/known_hashes.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision::host {
namespace {

constexpr std::string_view k_heading = "provision-hashes 1\n";

bool take_number(std::string_view& line, uint64_t& number) {
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number);
  line.remove_prefix(std::min(static_cast<size_t>(end - line.data()) + 1, line.size()));
  return error == std::errc();
}

}  // namespace

// A hash that cannot be read here is computed again when it is needed.
void KnownHashes::read(std::string_view text) {
  if (!text.starts_with(k_heading)) {
    return;
  }
  for (const auto& each : split_lines(text.substr(k_heading.size()))) {
    std::string_view line = each;
    Stamp stamp;
    if (take_number(line, stamp.inode) && take_number(line, stamp.size) &&
        take_number(line, stamp.modified) && take_number(line, stamp.changed)) {
      // A damaged line only costs one more hashing.
      best_effort([&] { m_entries.emplace(stamp, Entry{Sha256::parse(line)}); });
    }
  }
}

std::optional<std::string> KnownHashes::text_to_keep() const {
  if (!m_has_news) {
    return std::nullopt;
  }
  std::string text(k_heading);
  for (const auto& [stamp, entry] : m_entries) {
    if (entry.is_used) {
      text += fmt::format("{} {} {} {} {}\n", stamp.inode, stamp.size, stamp.modified,
                          stamp.changed, entry.hash.hex());
    }
  }
  return text;
}

std::optional<Sha256> KnownHashes::find(const Stamp& stamp) {
  if (const auto text = std::exchange(m_recall, nullptr)) {
    read(text());
  }
  const auto found = m_entries.find(stamp);
  if (found == m_entries.end()) {
    return std::nullopt;
  }
  found->second.is_used = true;
  return found->second.hash;
}

void KnownHashes::add(const Stamp& stamp, const Sha256& hash) {
  m_entries.insert_or_assign(stamp, Entry{hash, true});
  m_has_news = true;
}

}  // namespace provision::host
