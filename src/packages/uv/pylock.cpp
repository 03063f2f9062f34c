#include "packages/uv/pylock.hpp"

#include <toml++/toml.h>

#include "fetch/url.hpp"
#include "packages/pip/installer.hpp"

namespace provision {

namespace {

// Installers prefer a wheel for the platform, then one for that very Python, then the newest glibc.
std::tuple<bool, bool, bool, uint64_t, uint64_t> rank_of_wheel(const std::string& url) {
  const Strings parts = split(fetch::display_name(url), '-');
  if (parts.size() < 3) {
    return {};
  }
  const std::string& python = parts[parts.size() - 3];
  const std::string& abi = parts[parts.size() - 2];
  uint64_t glibc = 0;
  for (const auto& platform : split(parts.back(), '.')) {
    const Strings words = split(platform, '_');
    if (words.size() > 2 && words[0] == "manylinux") {
      glibc = std::max(glibc, parse_number(words[2]).value_or(0));
    }
  }
  return {parts.back() != "any.whl", abi.starts_with("cp"), abi == "abi3",
          python.starts_with("cp") ? parse_number(python.substr(2)).value_or(0) : 0, glibc};
}

ChosenFile file_in_table(const toml::table& file, ChosenFile package) {
  package.url = file["url"].value_or(std::string());
  if (package.url.empty()) {
    package.url = fetch::file_url(Path() / file["path"].value_or(std::string()));
  }
  if (const auto hash = file["hashes"]["sha256"].value<std::string>()) {
    package.sha256 = Sha256::parse(*hash);
  }
  package.size = file["size"].value<uint64_t>();
  return package;
}

ChosenFile best_file_of(const toml::table& entry, const std::map<std::string, Strings>& hashes) {
  const ChosenFile package{normalize_python_name(entry["name"].value_or(std::string())),
                           entry["version"].value_or(std::string())};
  std::vector<ChosenFile> files;
  if (const toml::array* wheels = entry["wheels"].as_array()) {
    for (const auto& wheel : *wheels) {
      if (const toml::table* table = wheel.as_table()) {
        files.push_back(file_in_table(*table, package));
      }
    }
  }
  std::ranges::stable_sort(files, std::greater<>(),
                           [](const ChosenFile& file) { return rank_of_wheel(file.url); });
  if (const toml::table* source = entry["sdist"].as_table()) {
    files.push_back(file_in_table(*source, package));
  }
  if (files.empty()) {
    throw cannot_be_locked(package.name);
  }
  const auto allowed = hashes.find(package.name);
  const auto file = std::ranges::find_if(files, [&](const ChosenFile& each) {
    return allowed == hashes.end() || !each.sha256 ||
           std::ranges::count(allowed->second, *each.sha256, Sha256::parse) > 0;
  });
  if (file == files.end()) {
    throw Error(
        "no file of " + package.name + " " + package.version + " has one of the recipe's hashes",
        "check `hashes`, and the index");
  }
  return *file;
}

}  // namespace

std::vector<ChosenFile> files_in_pylock(std::string_view text,
                                        const std::map<std::string, Strings>& hashes) {
  toml::table lock;
  try {
    lock = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(std::string("cannot read uv's answer: ") + error.what(),
                "update uv to a current release");
  }
  std::vector<ChosenFile> files;
  if (const toml::array* packages = lock["packages"].as_array()) {
    for (const auto& package : *packages) {
      if (const toml::table* entry = package.as_table()) {
        files.push_back(best_file_of(*entry, hashes));
      }
    }
  }
  return files;
}

}  // namespace provision
