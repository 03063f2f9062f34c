#pragma once

#include <string>
#include <string_view>

// These functions find secrets that no recipe declares, by their name or their form.
namespace provision {

// The test goes by whole words. HF_TOKEN, apiKey and X-Amz-Signature pass it; author and keyword do
// not.
bool names_secret(std::string_view name);

// $NAME, ${NAME} and ${{ name }} are references: they only say where a value comes from.
bool is_reference(std::string_view value);

// Hides the rest of a line after `TOKEN=`, `password: ` and the like, or from a word with the
// prefix of a well-known service's tokens.
std::string hide_assigned_secret(std::string_view line);

}  // namespace provision
