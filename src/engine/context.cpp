#include "engine/context.hpp"

#include <fmt/core.h>

#include "fetch/url.hpp"

namespace provision {

void Context::require_access(Step& step, const Path& folder) const {
  const bool own_home = machine.is_in_home(folder) && machine.target_user().uid == step.user.uid;
  step.needs_root = step.needs_root || (step.user.is_root() && !own_home);
  if (depth != Depth::solve) {
    return;
  }
  // The system cannot be asked about a folder that is only planned.
  const FileState found = files(step.user).follow(folder);
  const bool read_only = !step.user.is_root() && found.exists() && found.uid == step.user.uid &&
                         (found.mode.bits & 0200U) == 0;
  if (!read_only && files(step.user).may_write_in(folder)) {
    return;
  }
  if (machine.self.is_root() ||
      (own_home && machine.is_in_home(files(step.user).resolve(folder)))) {
    throw Error(fmt::format("{} cannot write in {}", step.user.name, folder.str()),
                "check the folder's owner and mode, and that its file system is not read-only");
  }
  step.needs_root = true;
}

void Context::require_download(Step& step, Download download) const {
  const auto file = depth == Depth::solve ? at_hand(download) : std::nullopt;
  if (file) {
    download.size = machine.disk().follow(*file).size;
  } else {
    if (depth == Depth::solve && (!download.size || tools.network().offline)) {
      const auto size = downloader.size_of(download.url);
      download.size = download.link.empty() ? size : download.size;
    }
    step.download_bytes += download.size.value_or(0);
    step.sizes_known = step.sizes_known && download.size;
  }
  step.downloads.push_back(std::move(download));
}

std::optional<Path> Context::at_hand(const Download& download) const {
  if (depth == Depth::preview) {
    return std::nullopt;
  }
  if (auto cached = downloader.cache().find(download.sha256)) {
    return cached;
  }
  auto local = fetch::local_path_of(tools.network().mirrored(download.url));
  if (local && downloader.cache().has_hash(*local, download.sha256)) {
    return local;
  }
  return std::nullopt;
}

Path Services::obtain(const Download& download) const {
  downloader.fetch({download});
  return downloader.cache().place_of(download.sha256);
}

void add_packages(Step& step, ChangePackages packages) {
  const Solution& shown = packages.shown;
  step.download_bytes += shown.download_bytes;
  step.disk_bytes += shown.disk_bytes.value_or(shown.download_bytes * k_usual_growth);
  step.sizes_known = step.sizes_known && (step.is_exact() || !shown.changes.empty());
  step.operations.emplace_back(std::move(packages));
}

std::string cause_of(const Step& step) {
  return "'" + step.title + "'";
}

}  // namespace provision
