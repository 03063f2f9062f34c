#pragma once

#include <nlohmann/json.hpp>

#include "doctor/finding.hpp"

namespace provision::cli {

using Json = nlohmann::ordered_json;

// Returns the fields as a document, with the format's version added and secrets hidden.
std::string finish(const Json& fields);

Json findings_of(const std::vector<Finding>& findings);

}  // namespace provision::cli
