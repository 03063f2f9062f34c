#pragma once

#include "util/text.hpp"

namespace provision::doctor {

// The missing libraries or DLLs of one finding.
struct Lack {
  Strings evidence;
  Strings folders;     // That hold some of them.
  std::string absent;  // What to install for the others.

  // `folder` is empty if none has it, and then `source` must be installed.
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
