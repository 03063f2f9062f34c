#pragma once

#include <string>
#include <string_view>

// Secrets that no recipe declares, known by the name that they are given or by their form.
namespace provision {

// Goes by whole words: true for HF_TOKEN, apiKey and X-Amz-Signature, false for author and keyword.
bool names_secret(std::string_view name);

// True for $NAME, ${NAME} and ${{ name }}, which say where a value comes from.
bool is_reference(std::string_view value);

// Hides the rest of a line after `TOKEN=`, `password: ` and the like, and from a word that starts
// as a well-known service's tokens do.
std::string hide_assigned_secret(std::string_view line);

}  // namespace provision
