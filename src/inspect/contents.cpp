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

constexpr const char* k_readable =
    "`inspect` reads wheels and libraries for Linux with glibc, on x86-64 or aarch64";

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
      const std::string stem = entry.substr(0, entry.find_first_of("-."));
      const std::string name =
          normalize_python_name(stem.substr(std::min(stem.find_first_not_of('_'), stem.size())));
      const auto known = std::ranges::find(contents.packages, name, &Package::name);
      if (known == contents.packages.end()) {
        contents.packages.push_back({name, "", libraries, folder});
      } else if (known->libraries.empty()) {
        known->libraries = libraries;
      }
    }
  }
}

// In a folder that a .pth file adds, an egg is what `setup.py develop` has left.
void add_python_packages(Contents& contents, const SitePackages& site, Claims& claims,
                         bool is_layer = false) {
  for (const auto& [name, version] : site.versions()) {
    if (site.is_from_conda(name) || contents.find(name) != nullptr) {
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
    const host::Probe probe(site.files());
    const std::string wheel =
        package.libraries.empty() ? "" : probe.text((metadata / "WHEEL").str());
    package.is_for_one_python =
        contains(wheel, "Tag: cp") && !contains(wheel, "-abi3-") && !contains(wheel, "-none-");
    package.is_editable =
        (is_layer && !metadata.name().ends_with(".dist-info")) ||
        contains(probe.text((metadata / "direct_url.json").str()), "\"editable\"");
    if (package.is_editable) {
      contents.notes.push_back(
          name + " is editable, and the libraries in its own folder were not inspected.");
    }
    contents.packages.push_back(std::move(package));
  }
}

// A line of a .pth file adds a folder, as when one environment is laid over another.
std::vector<Path> layers_of(const SitePackages& site) {
  const host::Probe probe(site.files());
  std::vector<Path> layers;
  for (const auto& folder : site.folders()) {
    for (const auto& name : probe.list(folder.str())) {
      for (const auto& line :
           split_lines(name.ends_with(".pth") ? probe.text((folder / name).str()) : "")) {
        const Strings quoted = split(replace_all(line, "\"", "'"), '\'');
        const bool is_call = contains(line, "addsitedir(") && quoted.size() == 3;
        if (is_call || (!line.empty() && !line.starts_with('#') && !line.starts_with("import"))) {
          add_once(layers, folder / (is_call ? quoted[1] : trim(line)));
        }
      }
    }
  }
  return layers;
}

// An upgrade of the system can leave a virtual environment with another Python than its packages'.
std::string former_python_of(const Path& prefix, const SitePackages& site) {
  const host::Probe probe(site.files());
  const Strings names =
      probe.has((prefix / "pyvenv.cfg").str()) ? probe.list((prefix / "lib").str()) : Strings{};
  const auto other =
      std::ranges::find_if(names, [](const auto& name) { return name.starts_with("python3."); });
  return other == names.end() || includes(names, site.site_folder().parent().name()) ? "" : *other;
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
  for (const auto& layer : layers_of(site)) {
    best_effort(
        [&] { add_python_packages(contents, SitePackages(site.files(), layer), claims, true); });
  }
  contents.former_python = former_python_of(prefix_of(python), site);
  link_packages(contents);
  for (const auto& unmet : Dependencies(site, facts).unmet_outside({})) {
    const auto dependant = std::ranges::find(contents.packages, unmet.dependant, &Package::name);
    if (dependant != contents.packages.end() &&
        (!unmet.installed.empty() || contents.find(unmet.requirement.name()) == nullptr)) {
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
  if (const std::string& platform = parts.back();
      parts.size() > 4 && platform != "any.whl" &&
      (!contains(platform, "linux") || contains(platform, "musl") ||
       (!contains(platform, "x86_64") && !contains(platform, "aarch64")))) {
    throw Error(fmt::format("{} is for {}", file.name(), platform.substr(0, platform.find('.'))),
                k_readable);
  }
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
  if (binary->elf && binary->elf->processor != "x86_64" && binary->elf->processor != "aarch64") {
    throw Error(fmt::format("{} is for {}", file.name(), binary->elf->processor), k_readable);
  }
  return {{{file.name(), "", {file}, file.parent()}}};
}

}  // namespace provision::inspect
