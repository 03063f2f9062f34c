#pragma once

#include "catalog/catalog.hpp"
#include "inspect/contents.hpp"

namespace provision::inspect {

// This is what the catalog's `binaries` say of one package. catalog/binaries.yaml explains each
// key.
struct Rules {
  Rules(const Package& package, const stack::Catalog& catalog);

  // Returns the globs or names that any of the package's rows has under `key`.
  [[nodiscard]] Strings all(std::string_view key) const;
  // Returns the value of the first row that has the key, or a null value.
  [[nodiscard]] const Value& first(std::string_view key) const;
  [[nodiscard]] bool says(std::string_view key) const { return first(key).flag() == true; }
  // Returns whether a row that is for this package alone says that it needs kernels.
  [[nodiscard]] bool has_own_kernels() const;
  // Returns the globs of the libraries that must have code for that card.
  [[nodiscard]] Strings kernels_for(uint32_t capability) const;

  std::vector<const Value*> rows;
};

// Returns the names of a row of the catalog's `library_lists`.
Strings listed_names(std::string_view name, const stack::Catalog& catalog);
// Returns the id of the finding for a missing library, such as "cudnn-missing".
std::string missing_library_id(const std::string& soname, const stack::Catalog& catalog);
// Returns "13" for libcudart.so.13, and empty text for a library whose number is not CUDA's.
std::string cuda_in_name(const std::string& soname, const stack::Catalog& catalog);
// Returns "8.6" for 86, and the reverse.
std::string capability_text(uint32_t capability);
uint32_t capability_number(const std::string& text);

// Returns the series or the major version of CUDA that a package says it is built for, by a file
// that its rules name or else by its own name. It is empty if the package does not say.
std::string declared_cuda(const Package& package, const Rules& rules, const host::FileView& files);
// Returns the version that follows `marker` in that file.
std::string declared_version(const Package& package, const Rules& rules, const std::string& marker,
                             const host::FileView& files);

}  // namespace provision::inspect
