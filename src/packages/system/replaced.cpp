#include "packages/system/replaced.hpp"

#include "engine/files/file_goal.hpp"
#include "engine/files/file_planner.hpp"

namespace provision {

void plan_replaced(const Strings& patterns, const std::vector<Path>& own, Step& step,
                   Context& context) {
  const ProjectedView files = context.files(step.user);
  for (const auto& text : patterns) {
    const Path pattern(text);
    for (const auto& name : files.list(pattern.parent())) {
      const Path path = pattern.parent() / name;
      if (!matches_glob(pattern.name(), name) || includes(own, path) ||
          files.follow(path).type == FileType::directory) {
        continue;
      }
      if (path == pattern || files.read_start(path, k_written_by.size()) != k_written_by) {
        FilePlanner(step, context).want(RemovePath{path});
      }
    }
  }
}

void check_replaced(const std::string& pattern) {
  if (!pattern.starts_with('/') ||
      Path(pattern).parent().str().find_first_of("*?") != std::string::npos) {
    throw Error("'" + pattern + "' cannot name source files",
                "give an absolute path, with a glob only in its last part");
  }
}

}  // namespace provision
