#pragma once

#include <optional>
#include <string>

#include "base/path.hpp"

namespace provision::fetch {

// Throws an Error unless this is a well-formed http, https or file address.
void require_url(const std::string& url);
std::string host_of(const std::string& url);
// The decoded path of a file: address.
std::optional<Path> local_path_of(const std::string& url);
std::string file_url(const Path& path);
// The last part of the path, or the host if there is none.
std::string display_name(const std::string& url);

}  // namespace provision::fetch
