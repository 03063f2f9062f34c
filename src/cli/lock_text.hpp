#pragma once

#include "app/locking.hpp"
#include "cli/document_json.hpp"

// These functions make what `lock` and `bundle` print.
namespace provision::cli {

std::string contents_of(const Lock& lock);
Json lock_document(const Project& project, const lock::Locked& locked, const Path& file);

}  // namespace provision::cli
