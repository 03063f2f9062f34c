#include "resources/packages/origins.hpp"

#include "base/redact.hpp"
#include "fetch/url.hpp"
#include "host/files.hpp"

namespace provision::resources {

Path origin_file(const std::string& name, const std::string& version, const StateFolder& state) {
  return state.path() / "package-files" / Sha256::of(name + " " + version).hex();
}

std::string origin_text(const Download& file) {
  return file.sha256.hex() + "\n" + (holds_secret(file.url) ? "" : file.url + "\n");
}

std::optional<Download> former_file(const std::string& name, const std::string& version,
                                    const Services& services, Depth depth) {
  std::optional<Download> found;
  Problems gone;
  gone.attempt({}, [&] {
    const Strings lines =
        split_lines(host::Files().read(origin_file(name, version, services.state)).value_or(""));
    if (lines.empty()) {
      return;
    }
    const Sha256 hash = Sha256::parse(lines[0]);
    if (const auto cached = services.downloader.cache().find(hash)) {
      found = Download{fetch::file_url(*cached), hash};
    } else if (lines.size() > 1 && depth == Depth::solve) {
      const Download file{lines[1], hash};
      static_cast<void>(services.obtain(file));
      found = file;
    }
  });
  return found;
}

}  // namespace provision::resources
