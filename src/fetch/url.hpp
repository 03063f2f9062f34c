#pragma once

#include <optional>
#include <string>

#include "util/path.hpp"

namespace provision::fetch {

// Throws an Error unless this is a well-formed http, https or file address.
void require_url(const std::string& url);
std::string host_of(const std::string& url);
// Returns the decoded path of a file: address.
std::optional<Path> local_path_of(const std::string& url);
std::string file_url(const Path& path);
// Returns the last part of the path, or the host if there is none.
std::string display_name(const std::string& url);
// Returns the address of the page's link to a file called `name`, if it has one.
std::optional<std::string> link_in(std::string_view page, const std::string& url,
                                   const std::string& name);
// Returns `target`, with the user and password of `origin` if scheme, host and port are the same.
std::string carry_login(const std::string& origin, const std::string& target);

// These turn any bytes into ASCII, and back. Slashes are not encoded.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace provision::fetch
