#include "cli/documents.hpp"

#include <cmath>

#include "cli/verification_text.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"
#include "util/secrets.hpp"

namespace provision::cli {
namespace {

constexpr int k_format_version = 1;

void redact_all(Json& json) {
  if (json.is_string()) {
    json = redact(json.get<std::string>());
  } else if (json.is_structured()) {
    for (auto& item : json) {
      redact_all(item);
    }
  }
}

template <typename Items, typename Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json choices_of(const stack::Resolution& stack) {
  return array_of(stack.choices, [](const stack::Choice& choice) -> Json {
    return {{"component", choice.component},
            {"version", or_null(choice.version)},
            {"from", choice.from},
            {"why", choice.why()}};
  });
}

Json check_of(const Check& check) {
  Json figures = Json::object();
  for (const auto& [name, value] : check.figures) {
    figures[name] = value == std::floor(value) && std::abs(value) < 0x1p53
                        ? Json(static_cast<int64_t>(value))
                        : Json(value);
  }
  return {{"id", check.id},
          {"status", name_of(check.status)},
          {"detail", check.detail},
          {"rung", name_of(check.stage)},
          {"busy", check.busy},
          {"figures", figures},
          {"findings", findings_of(check.findings)},
          {"card", or_null(check.card)},
          {"action", or_null(std::string(name_of(check.action)))},
          {"properties", check.properties}};
}

Json verification_of(const Verification& verification) {
  const Check* cause = verification.cause();
  return {{"verified", verification.verified()},
          {"depth", name_of(verification.depth)},
          {"cause", cause != nullptr ? Json(cause->id) : Json()},
          {"checks", array_of(verification.checks, check_of)}};
}

Json errors_of(const std::vector<Problem>& problems) {
  return array_of(problems, [](const Problem& problem) -> Json {
    const Position& place = problem.position;
    return {{"message", problem.message},
            {"hint", or_null(problem.hint)},
            {"details", problem.details},
            {"file", place.file ? Json(place.file->name) : Json()},
            {"line", place.file ? Json(place.line) : Json()},
            {"column", place.file ? Json(place.character_column()) : Json()}};
  });
}

Json json_of(const std::optional<RegistryValue>& value) {
  return value ? Json{{"type", value->type()}, {"text", value->text}} : Json();
}

Json json_of(const Operation& operation) {
  Json json{{"type", type_of(operation)}};
  if (const auto path = path_of(operation)) {
    json["path"] = path->str();
  }
  if (const auto* edit = std::get_if<EditVariable>(&operation)) {
    json.update({{"scope", name_of(edit->hive)},
                 {"variable", edit->name},
                 {"before", json_of(edit->before)},
                 {"after", json_of(edit->after)},
                 {"entries", edit->marked_entries()}});
    if (edit->before && edit->after && holds_kept_secret(edit->after->text)) {
      json["before"]["text"] = "***";  // The old value may be a secret too.
    }
  }
  const auto* run = std::get_if<RunCommand>(&operation);
  if (run != nullptr && run->installer && !run->installer->signer.empty()) {
    json.update({{"url", run->installer->url}, {"signer", run->installer->signer}});
  }
  return json;
}

Json json_of(const PackageChange& change) {
  Json json{{"name", change.name}, {"from", or_null(change.from)}, {"to", or_null(change.to)}};
  if (!change.build.empty()) {
    json["build"] = change.build;
  }
  return json;
}

Json json_of(const Download& download) {
  return {{"url", download.url},
          {"sha256", download.sha256.hex()},
          {"size", download.size ? Json(*download.size) : Json()}};
}

Json json_of(const FileDiff& diff) {
  return {{"path", diff.path.str()}, {"diff", diff.text}};
}

Json json_of(const Step& step) {
  const auto each = [](const auto& item) { return json_of(item); };
  return {{"id", step.id},
          {"kind", step.kind},
          {"action", name_of(step.action)},
          {"title", step.title},
          {"why", step.why()},
          {"reason", or_null(step.reason)},
          {"resources", step.resources},
          {"waits_for", step.waits_for},
          {"user", step.user.name},
          {"needs_root", step.needs_root},
          {"needs_reboot", step.needs_reboot},
          {"disturbs_gpus", step.disturbs_gpus},
          {"destructive", step.destructive},
          {"reversible", step.reversible},
          {"takes_back", step.takes_back},
          {"exact", step.is_exact()},
          {"open_because", or_null(step.open_because)},
          {"notes", step.notes},
          {"diffs", array_of(step.diffs, each)},
          {"commands", step.commands},
          {"packages", array_of(step.packages(), each)},
          {"downloads", array_of(step.downloads, each)},
          {"download_bytes", step.download_bytes},
          {"disk_bytes", step.disk_bytes},
          {"operations", array_of(step.operations, each)}};
}

Json json_of(const Value& value) {
  if (value.type == Value::Type::text) {
    return value.text;
  }
  Json json = value.type == Value::Type::list ? Json::array() : Json::object();
  for (const auto& item : value.items) {
    if (value.type == Value::Type::list) {
      json.push_back(json_of(item));
    } else if (item.is_set()) {
      json[item.key] = json_of(item);
    }
  }
  return json;
}

void add_outcome(Json& document, const Outcome& outcome) {
  for (size_t i = 0; i < outcome.report.statuses.size(); ++i) {
    document["steps"][i]["status"] = name_of(outcome.report.statuses[i]);
  }
  document["outcome"] = outcome.name;
  document.update(verification_of(outcome.verification));
  if (outcome.name == "reboot_needed") {
    document["reboot"] = {{"why", outcome.report.reboot_because}, {"started", outcome.rebooting}};
  }
  document["run"] = outcome.run != 0 ? Json(outcome.run) : Json();
  document["activate"] = outcome.activate;
  document["log"] = outcome.log ? Json(outcome.log->str()) : Json();
  if (!outcome.report.failure.empty()) {
    document["errors"] = errors_of(outcome.report.failure);
    document["findings"] = findings_of(outcome.findings);
  }
}

// One list of fields serves both writing and reading.
template <typename SomeFacts, typename Visit>
void each_fact(SomeFacts& facts, Visit visit) {
  visit("family", facts.family);
  visit("os", facts.os);
  visit("os_like", facts.os_like);
  visit("release", facts.release);
  visit("codename", facts.codename);
  visit("description", facts.description);
  visit("arch", facts.arch);
  visit("kernel", facts.kernel);
  if (!facts.is_windows()) {
    visit("glibc", facts.glibc);
  }
  visit("package_manager", facts.package_manager);
  visit("wsl", facts.wsl);
  visit("container", facts.container);
  visit("jetson", facts.jetson);
  visit("image", facts.image);
  visit("has_driver", facts.has_driver);
  visit("driver", facts.driver);
  visit("driver_on_disk", facts.driver_on_disk);
  visit("driver_origin", facts.driver_origin);
  visit("open_module", facts.open_module);
  visit("boot_kernel", facts.boot_kernel);
  visit("boot_id", facts.boot_id);
  if (facts.is_windows()) {
    visit("reboot_pending", facts.reboot_pending);
  }
  visit("secure_boot", facts.secure_boot);
  visit("nouveau", facts.nouveau);
  visit("laptop", facts.laptop);
  visit("toolkits", facts.toolkits);
}

}  // namespace

Json findings_of(const std::vector<Finding>& findings) {
  return array_of(findings, [](const Finding& finding) -> Json {
    return {{"id", finding.id},
            {"cause", finding.cause},
            {"fix", finding.fix},
            {"evidence", finding.evidence}};
  });
}

Json advisories_of(const std::vector<stack::Advisory>& advisories) {
  return array_of(advisories, [](const stack::Advisory& advisory) -> Json {
    return {{"component", advisory.component},
            {"kind", advisory.kind},
            {"version", advisory.version},
            {"take", or_null(advisory.take)},
            {"text", advisory.text}};
  });
}

std::string finish(const Json& fields) {
  Json document{{"format_version", k_format_version}};
  document.update(fields);
  redact_all(document);
  // The output is ASCII, since JSON would let through characters that control a terminal.
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

std::string plan_document(const std::string& recipe, const stack::Resolution& stack,
                          const Plan& plan, const Outcome* outcome) {
  const Totals totals = plan.totals();
  Json document{{"recipe", recipe},
                {"stack", choices_of(stack)},
                {"steps", array_of(plan.steps, [](const Step& step) { return json_of(step); })},
                {"summary",
                 {{"changes", totals.changes},
                  {"download_bytes", totals.download_bytes},
                  {"disk_bytes", totals.disk_bytes},
                  {"sizes_known", totals.sizes_known},
                  {"needs_root", std::ranges::any_of(plan.steps, &Step::needs_root)},
                  {"needs_reboot", std::ranges::any_of(plan.steps, &Step::needs_reboot)},
                  {"destructive", std::ranges::any_of(plan.steps, &Step::destructive)}}},
                {"leftovers", array_of(plan.leftovers,
                                       [](const Step& step) -> Json {
                                         return {{"id", step.id},
                                                 {"kind", step.kind},
                                                 {"title", step.title},
                                                 {"why", step.why()}};
                                       })},
                {"check_commands", plan.checks},
                {"warnings", plan.warnings},
                {"advisories", advisories_of(stack.advisories)}};
  if (const auto& change = plan.driver_change) {
    document["driver_change"] = {{"from", change->from},
                                 {"to", or_null(change->to)},
                                 {"judged", change->judged},
                                 {"environments", array_of(change->impacts,
                                                           [](const DriverImpact& each) -> Json {
                                                             return {
                                                                 {"path", each.environment.str()},
                                                                 {"effect", name_of(each.kind)},
                                                                 {"package", each.package},
                                                                 {"cause", each.cause}};
                                                           })},
                                 {"not_judged", change->not_judged},
                                 {"closes", change->closed}};
  }
  if (plan.gpu_processes) {
    document["gpu_processes"] =
        array_of(*plan.gpu_processes, [](const host::GpuProcess& each) -> Json {
          return {{"pid", each.pid}, {"user", each.user}, {"program", each.program}};
        });
  }
  if (outcome != nullptr) {
    add_outcome(document, *outcome);
  }
  return finish(document);
}

std::string verification_document(const Verification& verification) {
  return finish(verification_of(verification));
}

bool is_verification_document(std::string_view text) {
  const auto json = parse_leniently<Json>(text);
  const Json fields = verification_of({});
  if (!json.is_object() || !json.contains("format_version") || !json.contains("verified")) {
    return false;
  }
  Json rest = json;
  for (const auto& field : fields.items()) {
    rest.erase(field.key());
  }
  return rest.size() == 1;
}

std::string validation_document(const std::string& recipe, const stack::Resolution& stack) {
  return finish({{"valid", true},
                 {"recipe", recipe},
                 {"stack", choices_of(stack)},
                 {"warnings", stack.warnings}});
}

std::string show_document(const Value& recipe, const stack::Resolution& stack) {
  return finish({{"recipe", json_of(recipe)}, {"stack", choices_of(stack)}});
}

std::string list_document(const std::vector<recipe::ShippedRecipe>& recipes) {
  return finish({{"recipes", array_of(recipes, [](const recipe::ShippedRecipe& each) -> Json {
                    return {{"name", each.name}, {"description", each.description}};
                  })}});
}

std::string errors_document(const std::vector<Problem>& problems,
                            const std::vector<Finding>& findings) {
  return finish({{"errors", errors_of(problems)}, {"findings", findings_of(findings)}});
}

std::string facts_document(const Facts& facts) {
  Json json;
  each_fact(facts, [&](const char* name, const auto& value) { json[name] = value; });
  json["gpus"] = array_of(facts.gpus, [](const Gpu& gpu) -> Json {
    return {{"address", gpu.address}, {"device_id", gpu.device_id}, {"name", gpu.name}};
  });
  return finish({{"facts", json}});
}

Facts read_facts_document(const std::string& file_name, const std::string& text) {
  const auto refusal = [&](const std::string& reason) {
    return Error(Problem{file_name + " does not describe a machine",
                         "write it with `provision facts --json`",
                         {},
                         {reason}});
  };
  if (!is_shallow_json(text)) {
    throw refusal("it is nested too deeply");
  }
  try {
    const Json document = Json::parse(text);
    if (document.at("format_version") != k_format_version) {
      throw Error(file_name + " has format version " + document.at("format_version").dump(),
                  "use the provision that wrote it");
    }
    const Json& json = document.at("facts");
    Facts facts;
    each_fact(facts, [&](const char* name, auto& value) { value = json.value(name, value); });
    for (const auto& gpu : json.value("gpus", Json::array())) {
      facts.gpus.push_back(
          {gpu.value("address", ""), gpu.value("device_id", ""), gpu.value("name", "")});
    }
    return facts;
  } catch (const Json::exception& error) {
    throw refusal(error.what());
  }
}

}  // namespace provision::cli
