#pragma once

#include "catalog/catalog.hpp"
#include "host/facts.hpp"
#include "import/draft.hpp"

// What a list of packages leaves unsaid, for a draft with one environment.
namespace provision::draft {

// A new install of its system, with no card.
Facts facts_for(const Draft& draft, bool is_for_windows, const stack::Catalog& catalog);
void add_python(Draft& draft, const std::string& version, const std::string& why);
// `own` if the frameworks run on it, else the newest that they do.
void choose_python(Draft& draft, const std::string& own, const Facts& facts,
                   const stack::Catalog& catalog);
// If its packages are for a GPU: the driver, verification, and any CUDA that they lack.
void add_gpu_part(Draft& draft, const Facts& facts, const stack::Catalog& catalog);

}  // namespace provision::draft
