#pragma once

#include "util/text.hpp"

namespace provision::doctor {

// This gathers the missing libraries or DLLs of one finding.
struct Lack {
  Strings evidence;
  Strings folders;     // These folders hold some of them.
  std::string absent;  // This must be installed for the others.

  // `folder` is empty if no folder has the library, and then `source` must be installed.
  void add(std::string sentence, const std::string& folder, const std::string& source) {
    evidence.push_back(std::move(sentence));
    if (folder.empty()) {
      absent = source;
    } else {
      add_once(folders, folder);
    }
  }
};

}  // namespace provision::doctor
