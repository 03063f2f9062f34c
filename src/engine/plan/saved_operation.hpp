#pragma once

#include "engine/operation.hpp"

namespace provision {

// A saved plan keeps this much of an operation.
struct SavedOperation {
  OperationRecord record;  // It holds no secret.
  // This also binds what the record hides, such as the login of an address. Only the values of
  // secret variables are left out. It is empty in a plan that was migrated from format 1.
  std::string hash;
};

SavedOperation saved_operation(const Operation& operation);

// Returns text for messages, such as "write /etc/motd, content sha256:...".
std::string describe(const OperationRecord& record);

// Format 1 had a sentence for each operation. One that cannot be read gives a record that matches
// no operation, so that the plan counts as stale.
OperationRecord migrate_operation(std::string_view sentence);

}  // namespace provision
