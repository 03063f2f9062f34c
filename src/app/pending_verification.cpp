#include "app/pending_verification.hpp"

#include "engine/state_file.hpp"

namespace provision {

PendingVerification::PendingVerification(const StateFolder& state, const std::string& recipe)
    : m_file(state.path() / "unverified" / Sha256::of(recipe).hex()) {
  if (const auto text = host::Files().read(m_file)) {
    const Strings words = split_words(*text);
    m_depth =
        verify::depth_named(words.empty() ? "" : words.front()).value_or(verify::Depth::standard);
    m_has_failed = !includes(words, "due");
  }
}

void PendingVerification::add(verify::Depth depth, bool has_failed) {
  if (depth <= m_depth && (m_has_failed || !has_failed)) {
    return;
  }
  m_depth = std::max(m_depth, depth);
  m_has_failed = m_has_failed || has_failed;
  write_state_file(m_file, std::string(name_of(m_depth)) + (m_has_failed ? " failed\n" : " due\n"));
}

void PendingVerification::pass(verify::Depth depth) {
  if (depth >= m_depth && host::Files().inspect(m_file).exists()) {
    host::Files().remove(m_file);
  }
}

}  // namespace provision
