#pragma once

#include "engine/kind.hpp"

// Keys that several kinds share: their shapes, and how they are read.
namespace provision {

recipe::Shape url_shape();
recipe::Shape sha256_shape();
recipe::Shape mode_shape();
recipe::Shape variable_name_shape();
recipe::Shape shells_shape();
// `mode`, `owner` and `group`.
std::vector<recipe::Shape> attribute_keys();
recipe::Shape validate_key();

// A path on the machine being provisioned.
Path path_of(const Value& value, const Resource& resource, const Machine& machine);
// A file beside the recipe, on the machine that runs provision. It must exist.
Path source_of(const Value& value, const Resource& resource);
// Text whose leading ~ is the home.
std::string with_home(const std::string& text, const Machine& machine);
Attributes attributes_of(const Value& keys);
// From `url` with `sha256`, or from the local file under `source_key`.
Download download_of(const Resource& resource, std::string_view source_key);
Strings validator_of(const Value& keys);
// Who works at `path`. Giving a file away takes root, also in the home.
const User& actor_of(const Path& path, const Attributes& attributes, const Machine& machine);

Goals only(std::unique_ptr<Goal> goal);

}  // namespace provision
