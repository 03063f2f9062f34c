// A line that serves as a rule's pattern, and then a log or what a probe printed.

#include "catalog/catalog.hpp"
#include "doctor/diagnose.hpp"
#include "doctor/machine/anonymous.hpp"
#include "doctor/scanner.hpp"
#include "fuzz/support/target.hpp"
#include "verify/report.hpp"

namespace provision::fuzz {
namespace {

void check_lines(std::string_view log, size_t cut) {
  const auto lines_of = [](std::string_view first, std::string_view second) {
    Strings lines;
    doctor::LogLines reader([&](const doctor::LogLine& line) { lines.push_back(line.text); });
    reader.feed(first);
    reader.feed(second);
    reader.finish();
    return lines;
  };
  cut = std::min(cut, log.size());
  require(lines_of(log, "") == lines_of(log.substr(0, cut), log.substr(cut)),
          "a log's lines do not depend on how they arrive");
}

void scan(std::vector<doctor::Sign> signs, std::string_view log) {
  doctor::Scanner scanner(std::move(signs), [](const doctor::SignMatch& sign_match) {
    std::ignore = sign_match.window.quote(sign_match.start, sign_match.match.end);
  });
  doctor::LogLines lines([&](doctor::LogLine line) { scanner.add(std::move(line)); });
  lines.feed(log);
  lines.finish();
  scanner.finish();
}

void check_rule(const std::string& line, std::string_view log) {
  if (const auto pattern = parsed([&] { return doctor::Pattern::parse(line); })) {
    scan({{"own", false, *pattern}}, log);
  }
  if (const auto comparison = parsed([&] { return doctor::Comparison::parse(line, {"a", "b"}); })) {
    std::ignore = comparison->holds({{"a", std::string(log)}});
  }
}

// Reading the catalog's rules takes far longer than a scan, and diagnose() does it each time.
void check_diagnosis(std::string_view log, bool whole) {
  static const std::vector<doctor::Sign> k_signs = doctor::read_signs(catalog());
  if (!whole) {
    scan(k_signs, log);
    return;
  }
  const Diagnosis diagnosis = doctor::diagnose(log, catalog());
  require(!diagnosis.findings.empty() || !diagnosis.notes.empty(), "a diagnosis says something");
}

void check_anonymiser(const std::string& log) {
  static const doctor::Anonymiser k_fresh(Machine::for_preview({}, "ada"), catalog());
  doctor::Anonymiser anonymiser = k_fresh;
  anonymiser.study(log);
  std::ignore = anonymiser(log);
}

void check_report(const std::string& output) {
  const auto read = [](const std::string& text) {
    return verify::read_report("probe", {.out = text}, std::chrono::minutes(1));
  };
  const auto write = [](const verify::Report& report) {
    std::string text;
    for (const auto& check : report.checks) {
      text += verify::check_line(check) + "\n";
    }
    return text + verify::end_line();
  };
  const std::string written = write(read(output));
  require(write(read(written)) == written, "a probe's report reads back");
}

void fuzz_logs(std::string_view input) {
  const std::string rule = take_line(input);
  check_lines(input, rule.size());
  check_rule(rule, input);
  check_diagnosis(input, rule.empty());
  check_anonymiser(std::string(input));
  check_report(std::string(input));
}

const Registration k_logs("logs", fuzz_logs);

}  // namespace
}  // namespace provision::fuzz
