#include "packages/system/origins.hpp"

#include "engine/undo/parts.hpp"
#include "fetch/url.hpp"
#include "host/files.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

Strings note_on(const std::string& name, const std::string& version, const StateFolder& state) {
  return split_lines(host::Files().read(origin_file(name, version, state)).value_or(""));
}

}  // namespace

Path origin_file(const std::string& name, const std::string& version, const StateFolder& state) {
  return state.path() / "package-files" / Sha256::of(name + " " + version).hex();
}

std::string origin_text(const Download& file) {
  return file.sha256.hex() + "\n" + (holds_secret(file.url) ? "" : file.url + "\n");
}

std::optional<Sha256> noted_hash(const std::string& name, const std::string& version,
                                 const StateFolder& state) {
  std::optional<Sha256> hash;
  // A damaged note counts as none.
  best_effort([&] {
    if (const Strings lines = note_on(name, version, state); !lines.empty()) {
      hash = Sha256::parse(lines[0]);
    }
  });
  return hash;
}

std::optional<Download> former_file(const std::string& name, const std::string& version,
                                    const Services& services, Depth depth) {
  const auto hash = noted_hash(name, version, services.state);
  if (!hash) {
    return std::nullopt;
  }
  std::optional<Download> found;
  // The file may be gone by now.
  best_effort([&] {
    const Strings lines = note_on(name, version, services.state);
    if (const auto cached = services.downloader.cache().find(*hash)) {
      found = Download{fetch::file_url(*cached), *hash};
    } else if (const auto backup = backup_of(digest_of(*hash), services.state)) {
      found = Download{fetch::file_url(backup->file), *hash};
    } else if (lines.size() > 1 && depth == Depth::solve) {
      const Download file{lines[1], *hash};
      static_cast<void>(services.obtain(file));
      found = file;
    }
  });
  return found;
}

std::vector<PackageChange> replaced_in(std::vector<PackageChange> changes) {
  std::erase_if(changes, [](const PackageChange& change) {
    return change.from.empty() || change.from == change.to;
  });
  return changes;
}

bool is_kept(const PackageChange& change, const StateFolder& state) {
  const auto hash = noted_hash(change.name, change.from, state);
  return hash && backup_of(digest_of(*hash), state);
}

}  // namespace provision
