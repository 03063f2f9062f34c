#include "doctor/machine/anonymous.hpp"

#include "host/probe.hpp"
#include "host/system.hpp"
#include "util/redact.hpp"

namespace provision::doctor {
namespace {

bool is_letter_at(std::string_view text, size_t at, std::string_view others = "") {
  return at < text.size() && is_word(text.substr(at, 1), others);
}

std::string name_at(std::string_view text, size_t start) {
  size_t end = start;
  while (is_letter_at(text, end, "._-")) {
    ++end;
  }
  const std::string_view name = text.substr(start, end - start);
  return std::string(name.substr(0, name.find_last_not_of('.') + 1));
}

std::string name_before(std::string_view text, size_t end) {
  size_t start = end;
  while (start > 0 && is_letter_at(text, start - 1, "._-")) {
    --start;
  }
  return std::string(text.substr(start, end - start));
}

std::vector<size_t> ends_of(std::string_view text, std::string_view mark) {
  std::vector<size_t> ends;
  for (size_t at = 0; (at = text.find(mark, at)) != std::string_view::npos;) {
    ends.push_back(at += mark.size());
  }
  return ends;
}

// The word matches in either case, but not as part of a longer word.
std::string replace_word(const std::string& text, const std::string& word,
                         const std::string& stand_in) {
  std::string result;
  size_t done = 0;
  for (const size_t end : ends_of(to_lower(text), to_lower(word))) {
    const size_t start = end - word.size();
    if ((start == 0 || !is_letter_at(text, start - 1)) && !is_letter_at(text, end)) {
      result += text.substr(done, start - done) + stand_in;
      done = end;
    }
  }
  return result + text.substr(done);
}

// Hides what follows "token=", "password: ", "--api-key ", "Bearer " and their like.
std::string without_secrets(std::string text) {
  for (const std::string_view mark : {"token", "password", "passwd", "secret", "_key", "-key",
                                      "apikey", "bearer", " -u", "--user"}) {
    for (size_t at = 0; (at = to_lower(text).find(mark, at)) != std::string::npos;) {
      const bool is_flag = name_before(text, at + mark.size()).starts_with('-');
      at += mark.size();
      const size_t start = std::min(text.find_first_not_of("=: \"'", at), text.size());
      const std::string gap = text.substr(at, start - at);
      if (gap.find_first_of(is_flag || mark == "bearer" ? " =" : "=:") == std::string::npos) {
        continue;
      }
      const bool is_quoted = gap.back() == '"' || gap.back() == '\'';
      const size_t end =
          text.find_first_of(is_quoted ? gap.substr(gap.size() - 1) : " \"'&", start);
      // `pip install --user NAME` holds no login.
      const bool is_login = mark == " -u" || mark == "--user";
      if (!is_login || contains(text.substr(start, end - start), ":")) {
        text.replace(start, end - start, "***");
      }
    }
  }
  return text;
}

// Private repositories put their tokens in the path.
std::string without_private_paths(std::string text) {
  constexpr std::string_view k_host = "<host>";
  for (size_t at = 0; (at = text.find(k_host, at)) != std::string::npos;) {
    at = std::min(text.find_first_not_of(":0123456789", at + k_host.size()), text.size());
    if (text.substr(at, 1) == "/") {
      text.replace(at + 1, text.find_first_of(" \"'", at) - at - 1, "***");
    }
  }
  return text;
}

// NCCL's lines start with "HOST:PID:THREAD [0] NCCL".
std::string host_before_numbers(const std::string& word) {
  const Strings parts = split(word, ':');
  return parts.size() == 3 && parse_number(parts[1]) && parse_number(parts[2]) ? parts[0] : "";
}

bool is_level(const std::string& word) {
  return includes(Strings{"debug", "info", "warn", "warning", "error", "fatal"}, to_lower(word));
}

// The system's log has lines such as "Mar 3 10:00:01 HOST kernel: ...".
std::string host_of_log_line(const std::string& line) {
  const Strings words = split_words(line);
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    if (matches_glob("*??:??:??*", words[i]) && words[i + 2].ends_with(':') &&
        is_word(words[i + 1], "._-") && !contains(words[i + 2], "/") && !is_level(words[i + 1])) {
      return words[i + 1];
    }
  }
  return {};
}

}  // namespace

Anonymiser::Anonymiser(const Machine& machine, const stack::Catalog& catalog)
    : m_common(catalog.row("quirks", "name", "common-names")["names"].texts()),
      m_public_hosts(catalog.row("quirks", "name", "public-hosts")["names"].texts()) {
  constexpr uint64_t k_first_person = 1000;
  const host::Probe probe(machine.files(machine.self));
  std::vector<User> users{machine.self, machine.user.value_or(machine.self)};
  for (const auto& line : split_lines(probe.text("/etc/passwd"))) {
    const Strings fields = split(line, ':');
    if (fields.size() > 5 && parse_number(fields[2]).value_or(0) >= k_first_person) {
      users.push_back({.name = fields[0], .home = Path() / fields[5]});
    }
  }
  for (const auto& user : users) {
    learn(user.name, "<user>");
    if (!user.home.is_root()) {
      m_homes.push_back(user.home.str());
    }
  }
  std::ranges::sort(m_homes, std::greater{});
  learn_host(machine.facts.is_windows() ? host::environment_variable("COMPUTERNAME").value_or("")
                                        : "");
  for (const char* file : {"/etc/hostname", "/proc/sys/kernel/hostname"}) {
    const std::string name = probe.text(file);
    learn_host(name);
    learn_host(name.substr(0, name.find('.')));
  }
}

void Anonymiser::learn(const std::string& name, const std::string& stand_in) {
  if (name.size() > 1 && !parse_number(name) && !includes(m_common, to_lower(name))) {
    m_names.emplace_back(name, stand_in);
    std::ranges::sort(m_names, std::greater{}, [](const auto& each) { return each.first.size(); });
  }
}

void Anonymiser::learn_host(const std::string& name) {
  if (std::ranges::none_of(m_public_hosts, [&](const std::string& domain) {
        return ("." + name).ends_with("." + domain);
      })) {
    learn(name, "<host>");
  }
}

void Anonymiser::study(const std::string& text) {
  const std::string plain = redact(text);
  for (const char* mark : {"/home/", "/users/", "\\users\\", "\\users\\\\"}) {
    for (const size_t end : ends_of(to_lower(plain), mark)) {
      learn(name_at(plain, end), "<user>");
      // A Windows profile's name may have blanks.
      if (const std::string folder = plain.substr(end, plain.find('\\', end) - end);
          mark[0] == '\\' && is_word(folder, "._- ")) {
        learn(folder, "<user>");
      }
    }
  }
  for (const auto& word : split_words(plain)) {
    learn_host(host_before_numbers(word));
  }
  // The last three are Ansible's.
  for (const char* mark :
       {"://", "@", "hostname: ", "host: ", "host=", "fatal: [", "failed: [", "ok: ["}) {
    for (const size_t end : ends_of(plain, mark)) {
      learn_host(name_at(plain, end));
    }
  }
  for (const size_t end : ends_of(plain, "@")) {
    learn(name_before(plain, end - 1), "<user>");
  }
  learn_host(host_of_log_line(plain));
}

std::string Anonymiser::operator()(const std::string& text) const {
  std::string result = without_secrets(redact(text));
  for (const auto& home : m_homes) {
    result = replace_word(result, home, "~");
  }
  for (const auto& [name, stand_in] : m_names) {
    result = replace_word(result, name, stand_in);
  }
  return without_private_paths(result);
}

}  // namespace provision::doctor
