#pragma once

#include "catalog/catalog.hpp"
#include "doctor/finding.hpp"

namespace provision::doctor {

// Finds the faults in a failed program's output, or in an error's message.
Diagnosis diagnose(std::string_view text, const stack::Catalog& catalog);

// Finds the faults in a file of any size, or in standard input if `name` is "-".
Diagnosis diagnose_log(const std::string& name, const stack::Catalog& catalog);

// Returns the catalog's cause and fix for a kind of fault that was seen on a machine.
Finding finding_of(const std::string& id, Strings evidence, const stack::Catalog& catalog);

// Puts causes before their symptoms, and drops a symptom that another finding explains.
void rank(std::vector<Finding>& findings, const stack::Catalog& catalog);

}  // namespace provision::doctor
