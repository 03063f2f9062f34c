#include "cli/output_file.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "host/accounts.hpp"
#include "host/files.hpp"
#include "host/system.hpp"
#include "util/error.hpp"

namespace provision::cli {

void require_output_place(const std::string& flag, const std::string& name) {
  const host::Files files;
  const Path path = files.resolve(absolute(name));
  const FileState state = files.inspect(path);
  if ((state.exists() && state.type != FileType::regular) ||
      files.inspect(path.parent()).type != FileType::directory ||
      !files.may_write_in(path.parent())) {
    throw Error(flag + " cannot write " + name, "name a file in a folder that you can write");
  }
}

void require_replaceable(const std::string& name, std::string_view sort,
                         bool (*is_same)(std::string_view text), const std::string& flag,
                         size_t limit) {
  require_output_place(flag, name);
  // The file may be the recipe, or one that the recipe names.
  const std::string text = host::Files().read_start(absolute(name), limit).value_or("");
  if (!text.empty() && !is_same(text)) {
    throw Error(
        flag + " would overwrite " + name +
            (sort.empty() ? "" : fmt::format(", which is no {} as provision wrote it", sort)),
        "name another file, or delete that one");
  }
}

void write_output(const std::string& name, std::string_view content, Mode mode) {
  const host::Files files;
  const Path path = files.resolve(absolute(name));
  const FileState state = files.inspect(path);
  const User self = host::current_user();
  Permissions permissions = state.exists() ? Permissions{} : Permissions{mode};
  // Another user who made a file of that name first must not be able to read the new one.
  if (state.exists() && state.uid != self.uid && !host::is_windows()) {
    permissions = {mode, self.uid, self.gid};
  }
  files.write(path, content, permissions);
}

}  // namespace provision::cli
