#include "plan/plan_file.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/encoding.hpp"

namespace provision::plan {
namespace {

// Its keys are sorted, so the hash does not depend on their order in a file.
using Json = nlohmann::json;

constexpr int k_format_version = 1;
constexpr int k_deepest_nesting = 8;
// Sorts first, so that a file that was cut short is still known for a plan.
constexpr const char* k_kind_key = "$kind";
constexpr std::string_view k_kind = "provision-plan";
constexpr auto k_type_names =
    std::to_array<std::string_view>({"missing", "regular", "directory", "link", "other"});

Json or_null(const std::optional<std::string>& text) {
  return text ? Json(*text) : Json();
}

std::optional<std::string> optional_text(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<std::string>());
}

std::string text_of(const Json& json, int indent) {
  // What people read is ASCII, so that it cannot repaint their terminal.
  return json.dump(indent, ' ', indent >= 0, Json::error_handler_t::replace);
}

Json json_of(const SavedStep& step) {
  Json packages = Json::array();
  for (const auto& change : step.packages) {
    packages.push_back({{"name", change.name},
                        {"from", change.from},
                        {"to", change.to},
                        {"build", change.build},
                        {"lowers", change.lowers}});
  }
  return {{"id", step.id},
          {"title", step.title},
          {"why", step.why},
          {"user", step.user},
          {"exact", step.exact},
          {"destructive", step.destructive},
          {"operations", step.operations},
          {"packages", packages},
          {"relies_on", step.relies_on},
          {"diffs", step.diffs}};
}

SavedStep step_of(const Json& json) {
  SavedStep step{json.at("id"),   json.at("title"), json.at("why"),
                 json.at("user"), json.at("exact"), json.at("destructive")};
  json.at("operations").get_to(step.operations);
  json.at("relies_on").get_to(step.relies_on);
  json.at("diffs").get_to(step.diffs);
  for (const auto& change : json.at("packages")) {
    step.packages.push_back({change.at("name"), change.at("from"), change.at("to"),
                             change.at("build"), change.at("lowers")});
  }
  return step;
}

SavedPlan plan_of(const Json& json) {
  const Json& recipe = json.at("recipe");
  SavedPlan plan{recipe.at("source"), Path(recipe.at("folder").get<std::string>())};
  for (const auto& text : recipe.at("texts").items()) {
    const auto* type = std::ranges::find(k_type_names, text.value().at("type").get<std::string>());
    plan.texts[text.key()] = {type == k_type_names.end()
                                  ? FileType::other
                                  : static_cast<FileType>(type - k_type_names.begin()),
                              text.value().at("sha256"), optional_text(text.value().at("text"))};
  }
  for (const auto& variable : recipe.at("variables").items()) {
    plan.variables[variable.key()] = optional_text(variable.value());
  }
  recipe.at("extras").get_to(plan.extras);
  recipe.at("upgrades").get_to(plan.upgrades);
  plan.prunes = recipe.value("prune", false);
  plan.replaced = recipe.value("replace", Strings{});
  plan.user = optional_text(json.at("user"));
  json.at("checks").get_to(plan.checks);
  plan.for_tree = json.at("for_tree");
  for (const auto& step : json.at("steps")) {
    plan.steps.push_back(step_of(step));
  }
  return plan;
}

Error damage(const std::string& name, const std::string& how) {
  return Error(fmt::format("the plan {} is damaged: {}", name, how),
               "copy it again, or make a new one with `plan --out`");
}

Json parse(const std::string& name, std::string_view bytes) {
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > k_deepest_nesting) {
      throw damage(name, "it is nested too deeply");
    }
    return true;
  };
  Json json = Json::parse(decode_text(name, bytes), limit_depth, false);
  if (!json.is_object()) {
    throw damage(name, "it is not whole JSON");
  }
  return json;
}

}  // namespace

std::string write_plan_file(const SavedPlan& plan) {
  Json recipe{{"source", plan.recipe},   {"folder", plan.folder.str()},
              {"texts", Json::object()}, {"variables", Json::object()},
              {"extras", plan.extras},   {"upgrades", plan.upgrades},
              {"prune", plan.prunes},    {"replace", plan.replaced}};
  for (const auto& [path, text] : plan.texts) {
    recipe["texts"][path] = {{"type", k_type_names.at(static_cast<size_t>(text.type))},
                             {"sha256", text.sha256},
                             {"text", or_null(text.text)}};
  }
  for (const auto& [name, value] : plan.variables) {
    recipe["variables"][name] = or_null(value);
  }
  Json json{{k_kind_key, k_kind},        {"format_version", k_format_version},
            {"recipe", recipe},          {"user", or_null(plan.user)},
            {"for_tree", plan.for_tree}, {"checks", plan.checks},
            {"steps", Json::array()}};
  for (const auto& step : plan.steps) {
    json["steps"].push_back(json_of(step));
  }
  json["sha256"] = Sha256::of(text_of(json, -1)).hex();
  return text_of(json, 2) + "\n";
}

bool is_plan_file(std::string_view bytes) {
  std::string text(bytes);
  std::erase_if(text,
                [](char byte) { return byte <= ' ' || byte > '~'; });  // UTF-16, marks, blanks.
  return text.starts_with('{') && contains(text, fmt::format(R"("{}":"{}")", k_kind_key, k_kind));
}

PlanFile read_plan_file(const std::string& name, std::string_view bytes) {
  Json json = parse(name, bytes);
  try {
    if (const int version = json.at("format_version"); version > k_format_version) {
      throw Error(fmt::format("the plan {} has format {}, and this provision reads up to {}", name,
                              version, k_format_version),
                  "use the provision that made it, or a newer one");
    }
    const std::string stated = json.at("sha256");
    json.erase("sha256");
    const Sha256 sha256 = Sha256::of(text_of(json, -1));
    if (sha256.hex() != stated) {
      throw damage(name, "its content does not match its hash");
    }
    return {plan_of(json), sha256};
  } catch (const Json::exception& error) {
    throw damage(name, error.what());
  }
}

}  // namespace provision::plan
