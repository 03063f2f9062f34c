#pragma once

#include <map>

#include "util/text.hpp"

// These functions read the values that a user gives to variables.
namespace provision::recipe {

struct FileVariable {
  std::string text;  // A list has the form that --set takes.
  bool is_list = false;
  std::string place;  // An example is "site.yaml:3".
};

using FileVariables = std::map<std::string, FileVariable>;

// Reads a file of --vars. Its errors quote nothing but names, since any value may be a secret.
FileVariables read_variable_file(const std::string& file, std::string_view text);

// Returns the items of "[a, b]". Other text is one item, or none if it is empty.
Strings parse_list(const std::string& variable, const std::string& text);

}  // namespace provision::recipe
