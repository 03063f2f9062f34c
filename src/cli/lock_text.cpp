#include "cli/lock_text.hpp"

namespace provision::cli {

namespace {

std::map<std::string, size_t> counts_of(const Lock& lock) {
  std::map<std::string, size_t> counts;
  for (const auto& entry : lock.sets) {
    counts[entry.second.manager] += entry.second.packages.size();
  }
  return counts;
}

}  // namespace

std::string contents_of(const Lock& lock) {
  Strings parts;
  for (const auto& [manager, count] : counts_of(lock)) {
    parts.push_back(count_of(count, manager + " package"));
  }
  parts.push_back(count_of(lock.files.size(), "other file"));
  return join(parts, ", ");
}

Json lock_document(const Project& project, const lock::Locked& locked, const Path& file) {
  return {{"recipe", project.name},
          {"target", lock::target_of(project.machine.facts)},
          {"file", file.str()},
          {"packages", counts_of(locked.lock)},
          {"files", locked.lock.files.size()},
          {"warnings", locked.warnings}};
}

}  // namespace provision::cli
