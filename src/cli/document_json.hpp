#pragma once

#include <nlohmann/json.hpp>

#include "doctor/finding.hpp"

namespace provision::cli {

using Json = nlohmann::ordered_json;

// The fields as a document: with its format's version, and no secret.
std::string finish(const Json& fields);

Json findings_of(const std::vector<Finding>& findings);

}  // namespace provision::cli
