#include "doctor/diagnose.hpp"

#include <fmt/core.h>

#include "doctor/scanner.hpp"
#include "host/system.hpp"
#include "util/text.hpp"

namespace provision::doctor {
namespace {

// At most this many examples of each fault are kept, however often a log repeats it.
constexpr size_t k_most_kept = 6;

bool add_new(Strings& kept, const std::string& text) {
  if (kept.size() == k_most_kept || includes(kept, text)) {
    return false;
  }
  kept.push_back(text);
  return true;
}

// A tally gathers what a log has shown of one kind of fault.
class Tally {
 public:
  void add(const SignMatch& sign_match, bool numbered) {
    const auto& [sign, window, start, match] = sign_match;
    if (!sign.says.empty()) {
      auto& values = m_sentences[sign.says];
      for (const auto& [name, value] : match.captures) {
        add_new(values[name], value);
      }
    }
    // One quotation covers every match that starts within it or shortly after.
    constexpr uint64_t k_close = 80;
    const uint64_t line = window.number_of(start.line);
    const bool is_quoted = line == m_last_line && window.offset_of(start.at) < m_last_end + k_close;
    if (add_new(m_messages, match.symbols) && !is_quoted) {
      m_last_line = window.number_of(match.end.line);
      m_last_end = window.offset_of(match.end.at);
      add_new(m_evidence,
              (numbered ? fmt::format("line {}: ", line) : "") + window.quote(start, match.end));
    }
  }

  [[nodiscard]] const Strings& evidence() const { return m_evidence; }

  // Returns the sentences that the signs add to the cause.
  [[nodiscard]] std::string particulars() const {
    std::string text;
    for (const auto& [form, captured] : m_sentences) {
      Placeholders lists;
      for (const auto& [name, values] : captured) {
        lists[name] = join(values, ", ");
      }
      const std::string sentence = fill_placeholders(form, lists, '{', '}');
      text += contains(sentence, "{") ? "" : " " + sentence;
    }
    return text;
  }

 private:
  std::map<std::string, std::map<std::string, Strings>> m_sentences;
  Strings m_messages;
  Strings m_evidence;
  uint64_t m_last_line = 0;
  uint64_t m_last_end = 0;
};

using Tallies = std::map<std::string, Tally>;

Diagnosis conclude(const Tallies& faults, const Tallies& harmless, const stack::Catalog& catalog) {
  Diagnosis diagnosis;
  for (const auto& [id, tally] : faults) {
    if (std::ranges::any_of(catalog.row("failures", "id", id)["unless"].texts(),
                            [&](const std::string& proof) { return harmless.contains(proof); })) {
      continue;
    }
    diagnosis.findings.push_back(finding_of(id, tally.evidence(), catalog));
    diagnosis.findings.back().cause += tally.particulars();
  }
  rank(diagnosis.findings, catalog);
  for (const auto& row : catalog.rows("harmless")) {
    if (const auto seen = harmless.find(row["id"].text); seen != harmless.end()) {
      const Tally& tally = seen->second;
      diagnosis.notes.push_back(fmt::format("harmless ({}): {}{} Seen in {}", seen->first,
                                            row["meaning"].text, tally.particulars(),
                                            tally.evidence().front()));
    }
  }
  if (diagnosis.findings.empty()) {
    diagnosis.notes.push_back(
        fmt::format("unknown: no rule knows {} this log, which does not show that all is well",
                    harmless.empty() ? "anything in" : "the rest of"));
  }
  return diagnosis;
}

Diagnosis examine(const std::function<void(LogLines&)>& read, bool numbered,
                  const stack::Catalog& catalog) {
  Tallies faults;
  Tallies harmless;
  Scanner scanner(read_signs(catalog), [&](const SignMatch& sign_match) {
    (sign_match.sign.harmless ? harmless : faults)[sign_match.sign.id].add(sign_match, numbered);
  });
  LogLines lines([&](LogLine line) { scanner.add(std::move(line)); });
  read(lines);
  lines.finish();
  scanner.finish();
  return conclude(faults, harmless, catalog);
}

// A cause explains a symptom directly, or through other symptoms that need not have been seen.
bool explains(const std::string& cause, const std::string& symptom, const stack::Catalog& catalog) {
  Strings reached{cause};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const auto& id : catalog.row("failures", "id", reached[i])["explains"].texts()) {
      add_once(reached, id);
    }
  }
  return cause != symptom && includes(reached, symptom);
}

}  // namespace

Diagnosis diagnose(std::string_view text, const stack::Catalog& catalog) {
  return examine([&](LogLines& lines) { lines.feed(text); }, false, catalog);
}

Diagnosis diagnose_log(const std::string& name, const stack::Catalog& catalog) {
  const auto read = [&](LogLines& lines) {
    host::stream_input(name, [&](std::string_view bytes) { lines.feed(bytes); });
  };
  return examine(read, true, catalog);
}

Finding finding_of(const std::string& id, Strings evidence, const stack::Catalog& catalog) {
  const Value& row = catalog.row("failures", "id", id);
  if (!row.is_set()) {
    throw Error("the catalog has no kind of fault called '" + id + "'", "please report this");
  }
  return {id, row["cause"].text, row["fix"].text, std::move(evidence)};
}

void rank(std::vector<Finding>& findings, const stack::Catalog& catalog) {
  if (findings.size() < 2) {
    return;
  }
  const auto& rows = catalog.rows("failures");
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    return std::ranges::find_if(rows,
                                [&](const Value& row) { return row["id"].text == finding.id; });
  });
  for (size_t i = 0; i < findings.size();) {
    const auto cause = std::ranges::find_if(
        findings, [&](const Finding& each) { return explains(each.id, findings[i].id, catalog); });
    if (cause == findings.end()) {
      ++i;
      continue;
    }
    for (const auto& line : findings[i].evidence) {
      add_once(cause->evidence, line);
    }
    findings.erase(findings.begin() + static_cast<ptrdiff_t>(i));
  }
}

}  // namespace provision::doctor
