#pragma once

#include "engine/context.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// This is what a user has told pip and uv about indexes. uv reads none of pip's settings by itself,
// and would take a private package's name from PyPI.
struct IndexSettings {
  std::map<std::string, std::string>
      variables;            // These are all that the user's programs start with.
  std::vector<Path> files;  // These were looked for.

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

  // These are uv's own, and are empty where pip's alone count. The last extra index ranks first.
  PipSource of_uv;
  std::string rest_of_uv;  // This is TOML, with what uv's files say about other things.

  // The result is empty if it is not set.
  [[nodiscard]] std::string variable(const std::string& name) const;
  // Returns the folders of XDG's that hold settings. The user's own is the last.
  [[nodiscard]] std::vector<Path> folders(const User& user) const;
  // Returns a stored address as these settings spell it, which is with its login.
  [[nodiscard]] std::string with_login(const std::string& address) const;
  // uv's own indexes count only if neither the step nor pip's settings name any.
  [[nodiscard]] bool leaves_indexes_to_uv(const PipTransaction& transaction) const;
};

// `files` may be a projection, so that a pip.conf which the recipe writes counts too.
IndexSettings read_pip_settings(const Path& prefix, const host::FileView& files, const User& user,
                                const Services& services);

// Returns all the places where an installer looks for the transaction, in a form that may be
// stored.
PipSource source_in_effect(const PipTransaction& transaction, const IndexSettings& settings,
                           const Network& network);
// Returns the first of `indexes` that is neither PyPI nor among `asked`, without its login.
std::optional<std::string> index_left_out(const Strings& indexes, const Strings& asked);

}  // namespace provision
