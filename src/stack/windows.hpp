#pragma once

#include "catalog/catalog.hpp"
#include "host/facts.hpp"

// Windows differs from Linux in its drivers' numbers and its libraries' names.
namespace provision::stack {

// Returns the row that has the `driver` and `floor` of a row of the table `cuda`.
const Value& drivers_of(const Value& toolkit, bool windows_driver, const Catalog& catalog);
// Returns the range of drivers up to the end of that branch. On Windows, 581.80 is of branch 580.
std::string up_to_branch(const std::string& branch, bool windows_driver, const Catalog& catalog);

// Returns the row of `windows_builds` for a framework's release, or null if it uses no GPU there.
const Value* windows_build(const std::string& framework, const std::string& version,
                           const Catalog& catalog);

// Throws an Error for a key of the stack that is for Windows alone, or for Linux alone.
void require_meaning_on_target(const Value& stack, const Facts& facts);

// Returns the libraries that frameworks load from that toolkit, if the catalog knows them.
Strings toolkit_libraries(const std::string& cuda, const Facts& facts, const Catalog& catalog);
// Returns the file of "cudnn" or "tensorrt", such as "libcudnn.so.8" or "cudnn64_8.dll".
std::string library_of(const std::string& component, const std::string& version, bool windows,
                       const Catalog& catalog);

}  // namespace provision::stack
