#include "inspect/contents.hpp"

#include <fmt/core.h>

#include "fetch/archive_reader.hpp"
#include "host/probe.hpp"
#include "host/system.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/dependencies.hpp"

namespace provision::inspect {

namespace {

class ScratchCopy final : public host::OpenFile {
 public:
  ScratchCopy() : m_file(host::Files().open_scratch_in(host::temporary_folder())) {
    if (!m_file) {
      throw Error(host::temporary_folder().str() + " cannot hold a nameless file",
                  "set TMPDIR to another folder, or unpack the wheel");
    }
  }

  void write(std::string_view data) {
    m_file->write(data);
    m_size += data.size();
  }

  [[nodiscard]] uint64_t size() const override { return m_size; }

  [[nodiscard]] std::string read(uint64_t offset, size_t count) const override {
    std::string bytes;
    m_file->stream(offset, std::min<uint64_t>(count, m_size - std::min(offset, m_size)),
                   [&](std::string_view data) { bytes += data; });
    return bytes;
  }

 private:
  std::unique_ptr<host::ScratchFile> m_file;
  uint64_t m_size = 0;
};

// These are the libraries and the top-level names that packages have on record.
class Claims {
 public:
  void add(Package& package, const Path& base, std::string_view relative) {
    const size_t site = relative.find("site-packages/");
    const std::string_view inside =
        relative.substr(site == std::string_view::npos ? 0 : relative.find('/', site) + 1);
    if (const std::string_view top = inside.substr(0, inside.find('/')); !m_tops.contains(top)) {
      m_tops.emplace(top);
    }
    if (is_library_name(relative)) {
      package.libraries.push_back(base / relative);
    }
  }

  [[nodiscard]] bool has(const std::string& top) const { return m_tops.contains(top); }

 private:
  std::set<std::string, std::less<>> m_tops;
};

void add_libraries_below(const Path& path, const host::Probe& probe, int depth,
                         std::vector<Path>& libraries) {
  const std::string name = path.name();
  if (is_library_name(name)) {
    libraries.push_back(path);
  } else if (depth > 0 && !name.ends_with(".py") && name != "__pycache__" &&
             probe.type(path.str()) == FileType::directory) {
    for (const auto& inner : probe.list(path.str())) {
      add_libraries_below(path / inner, probe, depth - 1, libraries);
    }
  }
}

// `python setup.py install` and distributions leave no list of files.
void add_unrecorded(Contents& contents, const SitePackages& site, const Claims& claims) {
  constexpr int k_deepest = 6;
  const host::Probe probe(site.files());
  std::set<Path> seen;
  for (const auto& folder : site.folders()) {
    const Strings entries = probe.list(folder.str());
    if (entries.empty() || !seen.insert(site.files().resolve(folder)).second) {
      continue;
    }
    for (const auto& entry : entries) {
      std::vector<Path> libraries;
      if (!claims.has(entry) && !is_python_metadata(entry) && !entry.starts_with('~')) {
        add_libraries_below(folder / entry, probe, k_deepest, libraries);
      }
      if (libraries.empty()) {
        continue;
      }
      const std::string name = normalize_python_name(entry.substr(0, entry.find_first_of("-.")));
      const auto known = std::ranges::find(contents.packages, name, &Package::name);
      if (known == contents.packages.end()) {
        contents.packages.push_back({name, "", libraries, folder});
      } else if (known->libraries.empty()) {
        known->libraries = libraries;
      }
    }
  }
}

void add_python_packages(Contents& contents, const SitePackages& site, Claims& claims) {
  for (const auto& [name, version] : site.versions()) {
    if (site.is_from_conda(name)) {
      continue;
    }
    const Path metadata = site.folder_of(name).value_or(Path());
    Package package{.name = name,
                    .version = version,
                    .site = metadata.parent(),
                    .dependencies = site.dependencies_of(name, true),
                    .needs = site.dependencies_of(name, false)};
    for (const auto& file : site.record_of(name)) {
      claims.add(package, package.site, file.path);
    }
    if (contains(host::Probe(site.files()).text((metadata / "direct_url.json").str()),
                 "\"editable\"")) {
      contents.notes.push_back(
          name + " is editable, and the libraries in its own folder were not inspected.");
    }
    contents.packages.push_back(std::move(package));
  }
}

void add_conda_packages(Contents& contents, const Path& prefix, const SitePackages& site,
                        Claims& claims) {
  std::set<Path> of_pip;
  for (const auto& package : contents.packages) {
    of_pip.insert(package.libraries.begin(), package.libraries.end());
  }
  for (const auto& [name, record] : read_conda_records(site.files(), prefix)) {
    Package package{.name = name,
                    .version = record.version,
                    .site = prefix / "lib" / site.site_folder().parent().name() / "site-packages",
                    .dependencies = conda_dependencies(site.files(), record)};
    package.needs = package.dependencies;
    for (const auto& file : conda_files(site.files(), record)) {
      claims.add(package, prefix, file);
    }
    // conda's record stays when pip replaces its package.
    const bool is_replaced =
        contents.find(name == "pytorch" ? "torch" : normalize_python_name(name)) != nullptr;
    std::erase_if(package.libraries, [&](const Path& path) {
      return of_pip.contains(path) || (is_replaced && path.is_within(package.site));
    });
    if (!is_replaced || !package.libraries.empty()) {
      contents.packages.push_back(std::move(package));
    }
  }
}

void link_packages(Contents& contents) {
  std::set<std::string> needed;
  for (const auto& package : contents.packages) {
    std::ranges::copy_if(package.dependencies, std::inserter(needed, needed.end()),
                         [&](const std::string& name) { return name != package.name; });
  }
  for (auto& package : contents.packages) {
    package.has_dependants = needed.contains(package.name);
  }
}

}  // namespace

const Package* Contents::find(std::string_view name) const {
  const auto found = std::ranges::find(packages, name, &Package::name);
  return found == packages.end() ? nullptr : &*found;
}

std::set<std::string> Contents::closure_of(const Strings& names, Strings Package::*links) const {
  std::set<std::string> found;
  for (Strings left = names; !left.empty();) {
    const std::string name = std::move(left.back());
    left.pop_back();
    if (const Package* package = found.insert(name).second ? find(name) : nullptr) {
      append(left, package->*links);
    }
  }
  return found;
}

Path python_in(const Path& prefix, const host::FileView& files) {
  for (const char* name : {"bin/python", "bin/python3"}) {
    if (files.inspect(prefix / name).exists()) {
      return prefix / name;
    }
  }
  if (files.inspect(prefix / "pyvenv.cfg").exists() || is_conda_environment(files, prefix)) {
    return prefix / "bin/python";
  }
  const bool has_venv = files.inspect(prefix / ".venv/pyvenv.cfg").exists();
  throw Error(prefix.str() + " is not a Python environment",
              has_venv ? "give " + (prefix / ".venv").str()
                       : "give the folder that holds bin/python, a wheel, a library or a recipe");
}

Contents read_environment(const Path& python, const User& user, bool user_site, const Facts& facts,
                          Binaries& binaries) {
  const SitePackages site(binaries.files(), {.python = python, .user_site = user_site}, user);
  Contents contents{.python = python,
                    .is_conda = is_conda_environment(site.files(), prefix_of(python))};
  const std::string folder = site.site_folder().parent().name();
  contents.python_tag = contains(folder, ".") ? replace_all(folder.substr(6), ".", "") : "";
  Claims claims;
  add_python_packages(contents, site, claims);
  add_conda_packages(contents, prefix_of(python), site, claims);
  add_unrecorded(contents, site, claims);
  link_packages(contents);
  for (const auto& unmet : Dependencies(site, facts).unmet_outside({})) {
    const auto dependant = std::ranges::find(contents.packages, unmet.dependant, &Package::name);
    if (dependant != contents.packages.end()) {
      dependant->unmet.push_back(unmet);
    }
  }
  return contents;
}

Contents read_unpacked(const Path& folder, Binaries& binaries) {
  Contents contents;
  Claims claims;
  add_python_packages(contents, SitePackages(binaries.files(), folder), claims);
  return contents;
}

Contents read_wheel(const Path& file, Binaries& binaries) {
  const Strings parts = split(file.name(), '-');
  Package package{normalize_python_name(parts.front()), parts.size() > 1 ? parts[1] : "", {}, file};
  fetch::ArchiveReader reader(file);
  while (const auto member = reader.next()) {
    const Path path = file / (Path() / member->name).str().substr(1);
    if (member->type != FileType::regular || !is_library_name(path.name())) {
      continue;
    }
    const auto copy = std::make_shared<ScratchCopy>();
    reader.stream([&](std::string_view data) { copy->write(data); });
    binaries.add(path, copy);
    package.libraries.push_back(path);
  }
  return {{package}};
}

Contents read_library(const Path& file, Binaries& binaries) {
  const Binary* binary = binaries.at(file);
  if (binary == nullptr || (!binary->elf && !binary->is_damaged)) {
    throw Error(fmt::format("cannot inspect {}: {}", file.str(),
                            binary == nullptr ? "it does not exist" : binary->problem));
  }
  return {{{file.name(), "", {file}, file.parent()}}};
}

}  // namespace provision::inspect
