#pragma once

#include "app/inspection.hpp"
#include "cli/console.hpp"

namespace provision::cli {

inspect::Verdict worst_of(const std::vector<Inspection>& inspections);
// Without `is_verbose`, packages with no GPU code and no finding are only counted.
Lines inspection_text(const Inspection& inspection, bool is_verbose);
std::string inspection_document(const std::vector<Inspection>& inspections);

}  // namespace provision::cli
