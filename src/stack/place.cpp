#include "stack/place.hpp"

#include "stack/packages.hpp"

namespace provision::stack {
namespace {

bool names_a_framework(const Resource& resource) {
  return std::ranges::any_of(resource.keys["packages"].each(), [&](const Value& spec) {
    const auto mention = mention_in(spec, resource.kind == "pip" ? "pip" : "conda");
    return mention && is_framework(mention->component);
  });
}

}  // namespace

std::string source_of(const Value& component) {
  const std::string& from = component["from"].text;
  return from == "apt" || from == "dnf" || from == "yum" ? "system" : from;
}

std::optional<Place> place_of(const Resource& resource) {
  if ((resource.kind != "conda_env" && resource.kind != "pip") || resource.is_absent()) {
    return std::nullopt;
  }
  for (const char* key : {"name", "prefix", "python"}) {
    if (const Value* value = resource.keys.find(key)) {
      return Place{key, value->text};
    }
  }
  const std::string& env = resource.keys["env"].text;
  return Place{env.find_first_of("/\\") != std::string::npos ? "prefix" : "name", env};
}

Place place_of(const Request& request) {
  const Value& python = request.stack["python"];
  if (source_of(python) == "system") {
    return {"python", k_system_python};
  }
  if (python.has("prefix")) {
    return {"prefix", python["prefix"].text};
  }
  if (!has_python_side(request.stack) && (request.stack.has("cuda") || request.stack.has("cudnn") ||
                                          request.stack["gpu"].flag() == true)) {
    for (const auto& resource : request.resources) {
      if (const auto place = place_of(resource); place && names_a_framework(resource)) {
        return *place;
      }
    }
  }
  return {"name", python["env"].text_or(request.recipe_name)};
}

bool has_python_side(const Value& stack) {
  return std::ranges::any_of(
      Strings{"python", "tensorflow", "pytorch", "jax", "packages", "jupyter"},
      [&](const std::string& key) { return is_on(stack[key]); });
}

bool is_component(const std::string& name) {
  return includes(component_names(), name);
}

bool is_library(const std::string& component) {
  return component == "cudnn" || component == "tensorrt";
}

bool is_system_wide(const std::string& from) {
  return from != "pip" && from != "conda";
}

bool is_framework(const std::string& component) {
  return component == "tensorflow" || component == "pytorch" || component == "jax";
}

bool is_on(const Value& component) {
  return component.is_set() && component.flag() != false;
}

}  // namespace provision::stack
