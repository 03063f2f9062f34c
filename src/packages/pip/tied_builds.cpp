#include "packages/pip/tied_builds.hpp"

#include <fmt/core.h>

#include "packages/pip/direct.hpp"
#include "packages/pip/sources.hpp"

namespace provision {

namespace {

// Its lines are the version of torch, and then "cuda" with the capabilities if there are kernels.
constexpr const char* k_build_mark = "provision-build.txt";

}  // namespace

std::optional<BuildMark> build_mark_of(const SitePackages& site, const std::string& name) {
  const auto folder = site.folder_of(name);
  if (!folder || !folder->name().ends_with(".dist-info")) {
    return std::nullopt;
  }
  const Strings words =
      split_words(replace_all(site.files().read(*folder / k_build_mark).value_or(""), "\n", " "));
  if (words.empty()) {
    return std::nullopt;
  }
  return words.size() == 1 ? BuildMark{words[0]}
                           : BuildMark{words[0], true, {words.begin() + 2, words.end()}};
}

// The mark is listed in RECORD, so that it goes with the package.
void write_build_mark(const BuildMark& mark, const SitePackages& site, const std::string& name,
                      const host::Files& files) {
  const auto folder = site.folder_of(name);
  if (!folder) {
    return;
  }
  files.write(
      *folder / k_build_mark,
      mark.torch + "\n" + (mark.has_kernels ? "cuda " + join(mark.capabilities, " ") + "\n" : ""));
  files.write(*folder / "RECORD",
              fmt::format("{}{}/{},,\n", files.read(*folder / "RECORD").value_or(""),
                          folder->name(), k_build_mark));
}

std::string why_rebuild(const SitePackages& site, const std::string& name, const std::string& torch,
                        const Services& services) {
  const auto mark = torch.empty() ? std::nullopt : build_mark_of(site, name);
  if (!mark) {
    return "";
  }
  if (mark->torch != torch) {
    return fmt::format("{} was built against torch {}", name, mark->torch);
  }
  for (const auto& capability : mark->has_kernels ? services.capabilities() : Strings{}) {
    if (!includes(mark->capabilities, capability)) {
      return fmt::format("{} was not built for compute capability {}", name, capability);
    }
  }
  return "";
}

void add_rebuilds(Solution& solution, std::map<std::string, PipSource>& sources,
                  const SitePackages& site, const Services& services) {
  const auto change = std::ranges::find(solution.changes, k_torch, &PackageChange::name);
  const std::string torch =
      change == solution.changes.end() ? site.version_of(k_torch) : change->to;
  for (const auto& [name, version] : site.versions()) {
    if (std::ranges::count(solution.changes, name, &PackageChange::name) > 0 ||
        why_rebuild(site, name, torch, services).empty()) {
      continue;
    }
    PipSource source = KnownSources(services.state, site.python(), site.files())
                           .find(name, version)
                           .value_or(PipSource{});
    source.direct = direct_source_of(site, name);
    if (!is_source_build(source)) {
      throw Error(why_rebuild(site, name, torch, services) + ", and its source is not on record",
                  "uninstall it, and run this again");
    }
    sources[name] = source;
    solution.changes.push_back({name, version, version});
    solution.is_prebuilt = false;
  }
  std::ranges::sort(solution.changes, {}, &PackageChange::name);
}

}  // namespace provision
