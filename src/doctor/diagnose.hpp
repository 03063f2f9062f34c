#pragma once

#include "catalog/catalog.hpp"
#include "util/text.hpp"

namespace provision {

// A finding is a known kind of fault, seen on a machine or in a log.
struct Finding {
  std::string id;  // The id is stable, such as "libcuda-stub-34".
  std::string cause;
  std::string fix;
  Strings evidence;  // Each line says what was seen.
};

struct Diagnosis {
  std::vector<Finding> findings;  // Root causes come first.
  Strings notes;                  // These say what is harmless, or could not be examined.
};

}  // namespace provision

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
