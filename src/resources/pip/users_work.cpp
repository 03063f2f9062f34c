#include "resources/pip/users_work.hpp"

#include <fmt/core.h>

#include "resources/pip/pip_files.hpp"

namespace provision::resources {
namespace {

std::vector<Path> work_in(const PackageChange& change, const SitePackages& site,
                          const Machine& machine, Strings& notes) {
  if (!site.is_from_a_source(change.name)) {
    std::vector<Path> edited = edited_files_of(site, change.name);
    for (const auto& file : edited) {
      notes.push_back(fmt::format("{} was edited by hand; it is backed up", machine.shown(file)));
    }
    return edited;
  }
  notes.push_back(fmt::format("{} {} came from a folder or an address; its files are backed up",
                              change.name, change.from));
  std::vector<Path> files = site.files_of(change.name);
  std::erase_if(files, [&](const Path& file) {
    return file.str().ends_with(".pyc") || site.files().inspect(file).type != FileType::regular;
  });
  return files;
}

}  // namespace

void guard_users_work(Step& step, const SitePackages& site, const Machine& machine) {
  for (auto& operation : step.operations) {
    auto* packages = std::get_if<ChangePackages>(&operation);
    auto* pip = packages != nullptr ? std::get_if<PipTransaction>(&packages->transaction) : nullptr;
    if (pip == nullptr) {
      continue;
    }
    for (const auto& change : packages->shown.changes) {
      append(pip->backed_up, work_in(change, site, machine, step.notes));
    }
    step.destructive = step.destructive || !pip->backed_up.empty();
  }
}

}  // namespace provision::resources
