#pragma once

#include "engine/step.hpp"
#include "host/files.hpp"

namespace provision {

// The file is private, and so are its two nearest folders if they have to be made.
inline void write_state_file(const Path& file, std::string_view text,
                             const host::Files& files = host::Files()) {
  for (const Path& folder : {file.parent().parent(), file.parent()}) {
    files.make_folders(folder, {k_private_folder_mode});
  }
  files.write(file, text, {k_private_file_mode});
}

}  // namespace provision
