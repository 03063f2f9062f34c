#pragma once

#include "engine/context.hpp"

namespace provision {

// This is what a user has told pip and uv about indexes. uv reads none of pip's settings by itself,
// and would take a private package's name from PyPI.
struct IndexSettings {
  std::map<std::string, std::string>
      variables;  // These are all that the user's programs start with.

  // These are pip's.
  std::string index;  // It is empty for PyPI.
  Strings extra_indexes;
  Strings find_links;  // These are addresses.
  Strings trusted_hosts;
  std::string authorities;  // This is the path of a file.
  bool no_index = false;
  bool takes_prereleases = false;
  // These name the settings that may change what pip installs, and that uv is not given.
  Strings others;

  bool uv_has_indexes = false;  // uv's own settings name some.

  // The result is empty if it is not set.
  [[nodiscard]] std::string variable(const std::string& name) const;
};

// `files` may be a projection, so that a pip.conf which the recipe writes counts too.
IndexSettings read_index_settings(const Path& prefix, const host::FileView& files, const User& user,
                                  const Services& services);

}  // namespace provision
