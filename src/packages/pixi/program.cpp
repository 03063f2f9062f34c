#include "packages/pixi/program.hpp"

#include <fmt/core.h>

#include "fetch/archive_reader.hpp"
#include "packages/python/installed_tool.hpp"
#include "util/version.hpp"

namespace provision {

namespace {

constexpr const char* k_pixi_entry = "pixi";

// conda-forge's build links only to glibc and libgcc_s, which apt and dnf need too.
Path fetch_pixi(const PixiRelease& release, const User& user, const Services& services) {
  if (!release.package) {
    throw Error(
        "there is no pixi here, and the catalog has none for " + services.machine.facts.arch,
        fmt::format("install pixi {} or later, or add a row with --catalog", release.least));
  }
  const Path folder = services.tools.cache(user, "pixi-program/" + release.package->sha256.hex());
  if (version_of_tool(folder / "pixi", user, services)) {
    return folder / "pixi";
  }
  fetch::ArchiveReader reader(services.obtain(*release.package));
  while (const auto member = reader.next()) {
    if (member->name == "bin/pixi") {
      const host::Files files = host::Files(services.tools.on_this_machine(folder)).as(user);
      const auto file = files.begin_write(Path("/pixi"), {k_private_folder_mode});
      reader.stream([&](std::string_view data) { file->write(data); });
      file->commit(true, std::nullopt);
      return folder / "pixi";
    }
  }
  throw Error("the catalog's package of pixi holds no program",
              "check the row that --catalog gives");
}

}  // namespace

std::shared_ptr<Pixi> Pixi::from(const Origin& origin) {
  return std::make_shared<Pixi>([noted = origin.noted(k_pixi_entry)] {
    PixiRelease release{std::nullopt, noted.empty() ? "0" : noted[0]};
    if (noted.size() > 2) {
      release.package = {noted[1], Sha256::parse(noted[2])};
    }
    return release;
  });
}

UndoData Pixi::undo_data() const {
  const PixiRelease release = m_read_release();
  Strings noted{release.least};
  if (release.package) {
    append(noted, {release.package->url, release.package->sha256.hex()});
  }
  return {{k_pixi_entry, noted}};
}

Path Pixi::program(const User& user, const Services& services) {
  if (!m_programs.contains(user.uid)) {
    const PixiRelease release = m_read_release();
    const auto present = find_tool("pixi", ".pixi/bin", release.least, user, services);
    const Path chosen = present ? *present : fetch_pixi(release, user, services);
    m_programs[user.uid] = chosen;
  }
  return m_programs.at(user.uid);
}

void offer_pixi(Setting& setting, Strings upgrades, std::function<bool()> may_run_build_code) {
  auto release = [catalog = setting.catalog, arch = setting.machine.facts.arch] {
    const auto rows = catalog("pixi");
    const Value& own = row_with(rows, "arch", arch);
    return PixiRelease{own.is_set() ? std::optional(download_in(own)) : std::nullopt,
                       (own.is_set() ? own : rows.front())["least"].text};
  };
  setting.findings[k_pixi_entry] = PixiOffer{std::make_shared<Pixi>(std::move(release)),
                                             std::move(upgrades), std::move(may_run_build_code)};
}

PixiOffer pixi_offer_of(const Setting& setting) {
  const auto found = setting.findings.find(k_pixi_entry);
  return found == setting.findings.end() ? PixiOffer{} : std::any_cast<PixiOffer>(found->second);
}

}  // namespace provision
