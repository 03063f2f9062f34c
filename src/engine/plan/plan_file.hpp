#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "engine/plan/saved_plan.hpp"
#include "util/sha256.hpp"

// A saved plan is stored as JSON, with a hash that shows damage.
namespace provision {

struct PlanFile {
  SavedPlan plan;
  Sha256 sha256;  // It covers the content, however the file is laid out.
};

std::string write_plan_file(const SavedPlan& plan);
// Returns whether `bytes` are meant as a saved plan, though they may be damaged.
bool is_plan_file(std::string_view bytes);
// Throws an Error for a damaged file, or one of a newer format.
PlanFile read_plan_file(const std::string& name, std::string_view bytes);

// JSON files that state their kind, their format and their own hash.

struct SealedFormat {
  std::string_view noun;  // "plan", which makes the kind "provision-plan".
  int version = 1;
  std::string_view remedy;  // This is the hint for a damaged file.
};

// Its keys are sorted, so the hash does not depend on their order in a file.
std::string seal(const SealedFormat& format, nlohmann::json json);
bool is_sealed(const SealedFormat& format, std::string_view bytes);
// Calls `read` and returns the hash. Throws an Error for a damaged file or a newer format.
Sha256 unseal(const SealedFormat& format, const std::string& name, std::string_view bytes,
              const std::function<void(const nlohmann::json&)>& read);

}  // namespace provision
