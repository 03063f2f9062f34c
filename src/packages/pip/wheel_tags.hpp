#pragma once

#include <optional>

#include "util/error.hpp"
#include "util/text.hpp"

// These functions know the manylinux tags of PEP 600. A version of glibc is written as "2.28".
namespace provision {

// Returns the oldest glibc that a wheel's name allows, or nothing if it has no manylinux tag.
std::optional<std::string> least_glibc_of(const std::string& file_name);

// Returns 28 for "2.28". Throws an Error for a version that no wheels are chosen for.
uint64_t glibc_minor(const std::string& glibc);
Error no_wheels_for(const std::string& glibc);

// Returns the flags that make pip choose wheels for a machine with that glibc.
Strings pip_platform_flags(const std::string& glibc, const std::string& arch);

}  // namespace provision
