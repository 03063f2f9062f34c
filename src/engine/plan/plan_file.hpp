#pragma once

#include "engine/plan/saved_plan.hpp"

// A saved plan is stored as JSON, with a hash that shows damage.
namespace provision {

struct PlanFile {
  SavedPlan plan;
  Sha256 sha256;  // It covers the content, however the file is laid out.
};

std::string write_plan_file(const SavedPlan& plan);
// Whether `bytes` are meant as a saved plan, though they may be damaged.
bool is_plan_file(std::string_view bytes);
// Throws an Error for a damaged file, or one of a newer format.
PlanFile read_plan_file(const std::string& name, std::string_view bytes);

}  // namespace provision
