#pragma once

#include "catalog/catalog.hpp"
#include "host/windows_gpu.hpp"

// Where Windows differs from Linux: its drivers' numbers, and its libraries' names.
namespace provision::stack {

// The row that has the `driver` and `floor` of a row of the table `cuda`.
const Value& drivers_of(const Value& toolkit, bool windows_driver, const Catalog& catalog);
// The drivers up to and with that branch. Windows's numbers run on within one: 581.80 is of 580.
std::string up_to_branch(const std::string& branch, bool windows_driver, const Catalog& catalog);

// The row of `windows_builds` for a framework's release. Null if it uses no GPU there.
const Value* windows_build(const std::string& framework, const std::string& version,
                           const Catalog& catalog);

// Throws an Error for a key of the stack that is for Windows alone, or for Linux alone.
void require_meaning_on_target(const Value& stack, const Facts& facts);

// Those that frameworks load from that toolkit. None if the catalog does not know them.
Strings toolkit_libraries(const std::string& cuda, const Facts& facts, const Catalog& catalog);
// Of "cudnn" or "tensorrt": "libcudnn.so.8" or "cudnn64_8.dll".
std::string library_of(const std::string& component, const std::string& version, bool windows,
                       const Catalog& catalog);

}  // namespace provision::stack
