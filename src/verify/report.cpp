#include "verify/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "util/limits.hpp"

namespace provision::verify {
namespace {

using Json = nlohmann::json;

// The mark sets these lines apart from whatever a driver prints, which may end in an unfinished
// line.
constexpr std::string_view k_mark = "[probe] ";

std::string line_of(const Json& message) {
  return std::string(k_mark) + message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string text_at(const Json& message, const char* key) {
  const auto found = message.find(key);
  return found != message.end() && found->is_string() ? found->get<std::string>() : "";
}

Check check_of(const Json& message) {
  const std::string status = text_at(message, "status");
  Check check{text_at(message, "check"), CheckStatus::fail, text_at(message, "detail")};
  if (status == "pass" || status == "skipped") {
    check.status = status == "pass" ? CheckStatus::pass : CheckStatus::skipped;
  }
  check.busy = check.status == CheckStatus::skipped && message.value("busy", Json()) == true;
  check.lacks_file = message.value("lacks_file", Json()) == true;
  if (const auto figures = message.find("figures");
      figures != message.end() && figures->is_object()) {
    for (const auto& figure : figures->items()) {
      if (figure.value().is_number()) {
        check.figures[figure.key()] = figure.value().get<double>();
      }
    }
  }
  return check;
}

std::string describe_end(const CommandResult& result, std::chrono::seconds time_limit) {
  if (result.timed_out) {
    return fmt::format("hung: no answer within {} s", time_limit.count());
  }
  if (result.exit_code > 128 && result.exit_code < 256) {
    return fmt::format("crashed with signal {}", result.exit_code - 128);
  }
  return fmt::format("ended early with exit code {}", result.exit_code);
}

std::string describe_accident(const CommandResult& result, const std::string& last_call,
                              std::chrono::seconds time_limit) {
  std::string text = "the probe " + describe_end(result, time_limit);
  if (!last_call.empty()) {
    text += "; its last call was " + last_call;
  }
  if (const Strings lines = split_lines(trim(result.err)); !lines.empty()) {
    text += "; it last said: " + lines.back();
  }
  return text;
}

}  // namespace

std::string begin_line(std::string_view id) {
  return line_of({{"begin", id}});
}

std::string call_line(std::string_view function) {
  return line_of({{"call", function}});
}

std::string fact_line(std::string_view name, std::string_view value) {
  return line_of({{"fact", name}, {"value", value}});
}

std::string check_line(const Check& check) {
  const bool passed = check.status == CheckStatus::pass;
  const char* otherwise = check.status == CheckStatus::fail ? "fail" : "skipped";
  return line_of({{"check", check.id},
                  {"status", passed ? "pass" : otherwise},
                  {"detail", check.detail},
                  {"busy", check.busy},
                  {"lacks_file", check.lacks_file},
                  {"figures", check.figures}});
}

std::string end_line() {
  return line_of({{"end", true}});
}

std::string Report::fact(const std::string& name) const {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second.back();
}

bool Report::met_trouble() const {
  return std::ranges::any_of(
      checks, [](const Check& check) { return check.busy || check.status == CheckStatus::fail; });
}

Report read_report(const std::string& id, const CommandResult& result,
                   std::chrono::seconds time_limit) {
  Report report;
  std::string begun;
  std::string last_call;
  std::string chatter;
  bool ended = false;
  for (const auto& line : split_lines(result.out)) {
    const size_t mark = line.find(k_mark);
    const std::string json = mark == std::string::npos ? "" : line.substr(mark + k_mark.size());
    const auto message = parse_leniently<Json>(json);
    if (!message.is_object()) {
      chatter += line + "\n";
    } else if (message.contains("check")) {
      report.checks.push_back(check_of(message));
      begun.clear();
    } else if (message.contains("begin")) {
      begun = text_at(message, "begin");
    } else if (message.contains("call")) {
      last_call = text_at(message, "call");
    } else if (message.contains("fact")) {
      report.facts[text_at(message, "fact")].push_back(text_at(message, "value"));
    } else if (message.contains("end")) {
      ended = true;
    }
  }
  if (!ended || !result.ok() || !begun.empty()) {
    const std::string between_checks = report.checks.empty() ? id : id + ".exit";
    report.checks.push_back({begun.empty() ? between_checks : begun, CheckStatus::fail,
                             describe_accident(result, last_call, time_limit)});
  }
  for (auto& check : report.checks) {
    if (check.status == CheckStatus::fail) {
      check.output = chatter + result.err;
    }
  }
  return report;
}

}  // namespace provision::verify
