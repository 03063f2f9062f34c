#include "packages/uv/program.hpp"

#include <fmt/core.h>

#include "fetch/archive_reader.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/wheel_tags.hpp"
#include "packages/python/installed_tool.hpp"
#include "util/version.hpp"

namespace provision {

namespace {

constexpr const char* k_uv_entry = "uv";

// A lock names the release that it was made with, and a bundle holds that one.
std::optional<Download> locked_uv(const Lock* lock) {
  if (lock != nullptr) {
    for (const auto& [step, set] : lock->sets) {
      if (const LockedPackage* uv = set.manager == "uv" ? set.find("uv") : nullptr) {
        return uv->file;
      }
    }
  }
  return std::nullopt;
}

// The hash decides, so any index may serve the wheel.
Path obtain_from_any(Download wheel, const Strings& indexes, const Services& services) {
  std::vector<Problem> problems{
      {"there is no uv here, and it cannot be fetched",
       "install uv, or use an index or a --mirror that has " + wheel.link}};
  for (const auto& index : indexes) {
    wheel.url = without_trailing_slashes(index) + "/uv/";
    try {
      return services.obtain(wheel);
    } catch (const Error& error) {
      problems.front().details.emplace_back(error.what());
    }
  }
  if (const auto cached = services.downloader.cache().find(wheel.sha256)) {
    return *cached;
  }
  throw Error(problems);
}

void unpack_uv(const Path& wheel, const host::Files& folder) {
  fetch::ArchiveReader reader(wheel);
  while (const auto member = reader.next()) {
    if (member->name.ends_with(".data/scripts/uv")) {
      const auto file = folder.begin_write(Path("/uv"), {k_private_folder_mode});
      reader.stream([&](std::string_view data) { file->write(data); });
      file->commit(true, std::nullopt);
      return;
    }
  }
  throw Error("the catalog's wheel of uv holds no program", "check the row that --catalog gives");
}

}  // namespace

UvRelease uv_release(const std::string& arch, const std::vector<Value>& rows) {
  const Value& own = row_with(rows, "arch", arch);
  // What a release supports is the same on every processor.
  const Value& found = own.is_set() ? own : rows.front();
  UvRelease release{found["version"].text, std::nullopt, found["least"].text, found["python"].text};
  if (own.is_set()) {
    release.wheel = {std::string(k_pypi) + "/uv/", Sha256::parse(own["sha256"].text),
                     parse_number(own["size"].text), own["file"].text};
  }
  return release;
}

std::shared_ptr<Uv> Uv::from(const Origin& origin) {
  const Strings noted = origin.noted(k_uv_entry);
  constexpr size_t k_without_wheel = 3;
  if (noted.size() < k_without_wheel) {
    return nullptr;
  }
  return std::make_shared<Uv>([noted] {
    UvRelease release{noted[0], std::nullopt, noted[1], noted[2]};
    if (noted.size() == k_without_wheel + 2) {
      release.wheel = {"", Sha256::parse(noted[3]), std::nullopt, noted[4]};
    }
    return release;
  });
}

void Uv::add_undo_data(UndoData& data) {
  const UvRelease& pinned = release();
  data[k_uv_entry] = {pinned.version, pinned.least, pinned.pythons};
  if (pinned.wheel) {
    append(data[k_uv_entry], {pinned.wheel->sha256.hex(), pinned.wheel->link});
  }
}

const UvRelease& Uv::release() {
  if (!m_release) {
    m_release = m_read_release();
  }
  return *m_release;
}

Path Uv::program(const Strings& indexes, const User& user, const Services& services) {
  if (!m_programs.contains(user.uid)) {
    const auto present = find_tool("uv", ".cargo/bin", release().least, user, services);
    const Path chosen = present ? *present : fetch(indexes, user, services);
    m_programs[user.uid] = chosen;
  }
  return m_programs.at(user.uid);
}

Path Uv::fetch(const Strings& indexes, const User& user, const Services& services) {
  const auto locked = locked_uv(services.lock);
  const auto wheel = locked ? locked : release().wheel;
  if (!wheel) {
    throw Error(
        "there is no uv here, and the catalog has none for " + services.machine.facts.arch,
        fmt::format("install uv {} or later, or add a row with --catalog", release().least));
  }
  const Path folder = services.tools.cache(user, "uv-program/" + wheel->sha256.hex());
  if (!version_of_tool(folder / "uv", user, services)) {
    unpack_uv(obtain_from_any(*wheel, indexes, services),
              host::Files(services.tools.on_this_machine(folder)).as(user));
  }
  m_fetched.insert(user.uid);
  return folder / "uv";
}

std::shared_ptr<Uv> uv_of(Setting& setting) {
  std::any& shared = setting.findings[k_uv_entry];
  if (!shared.has_value()) {
    shared = std::make_shared<Uv>([catalog = setting.catalog, arch = setting.machine.facts.arch] {
      return uv_release(arch, catalog("uv"));
    });
  }
  return std::any_cast<std::shared_ptr<Uv>>(shared);
}

// uv names only some versions of glibc, so the newest that is not too new is taken.
Strings uv_platform_flags(const Services& services) {
  const std::string& glibc = services.machine.solves_for->glibc;
  const uint64_t newest = glibc_minor(glibc);
  uint64_t known = 0;
  for (const auto& row : services.catalog("uv_platforms")) {
    const uint64_t minor = glibc_minor(row["glibc"].text);
    known = minor <= newest ? std::max(known, minor) : known;
  }
  if (known == 0) {
    throw no_wheels_for(glibc);
  }
  return {"--python-platform",
          fmt::format("{}-manylinux_2_{}", services.machine.facts.arch, known)};
}

}  // namespace provision
