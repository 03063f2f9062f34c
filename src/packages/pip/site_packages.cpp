#include "packages/pip/site_packages.hpp"

#include "packages/conda/tool.hpp"

namespace provision {
namespace {

constexpr size_t k_largest_header = size_t{128} << 10U;

Strings header_values(std::string_view metadata, std::string_view field) {
  Strings values;
  while (!metadata.empty()) {
    const std::string_view line = metadata.substr(0, metadata.find('\n'));
    if (line.empty() || line == "\r") {
      break;
    }
    if (line.starts_with(field)) {
      values.emplace_back(trim(line.substr(field.size())));
    }
    metadata.remove_prefix(std::min(line.size() + 1, metadata.size()));
  }
  return values;
}

// "name @ ADDRESS ; MARKER" takes whatever version is installed.
std::string without_address(const std::string& requirement) {
  const size_t at = requirement.find('@');
  if (at == std::string::npos || at > requirement.find(';')) {
    return requirement;
  }
  return requirement.substr(0, at) +
         requirement.substr(std::min(requirement.find(" ;", at), requirement.size()));
}

}  // namespace

bool is_python_metadata(std::string_view name) {
  return name.ends_with(".dist-info") || name.ends_with(".egg-info");
}

bool is_python_version(const std::string& text) {
  return succeeds([&] { Version::parse(Scheme::pep440, text); });
}

SitePackages::SitePackages(const host::FileView& files, const PipTransaction& transaction,
                           const User& user)
    : m_files(files), m_python(transaction.python) {
  if (transaction.python.is_windows()) {
    read_windows_layout(transaction, user);
    return;
  }
  const Path real = files.resolve(transaction.python);
  const Path beside = transaction.python.parent().parent();
  auto venv = files.read(beside / "pyvenv.cfg");
  // One that has lost that file still holds its own packages, and not the system's.
  if (!venv && files.inspect(beside / k_venv_mark).exists()) {
    venv.emplace();
  }
  const Path base = real.parent().parent();
  const Path prefix = venv ? beside : base;

  // The name, such as "python3.11", comes from the program or else from the one such folder.
  std::string python = real.name().substr(0, real.name().find_last_of("0123456789") + 1);
  for (const auto& name : contains(python, ".") ? Strings{} : files.list(prefix / "lib")) {
    python = matches_glob("python?.*", name) &&
                     files.inspect(prefix / "lib" / name).type == FileType::directory
                 ? name
                 : python;
  }
  // A free-threaded build has lib/python3.14t, also where its program is python3.14.
  if (!python.ends_with('t') && (real.name() == python + "t" ||
                                 (files.inspect(base / "lib" / (python + "t") / "os.py").exists() &&
                                  !files.inspect(base / "lib" / python / "os.py").exists()))) {
    python += 't';
  }
  const auto read_prefix = [&](const Path& top) {
    for (const char* lib : {"local/lib", "local/lib64", "lib", "lib64"}) {
      read_folder(top / lib / python / "site-packages");
      read_folder(top / lib / python / "dist-packages");
    }
    read_folder(top / "lib" / python.substr(0, python.find('.')) / "dist-packages");
  };
  // The first to have a name is the one that Python imports.
  if (transaction.user_site) {
    read_prefix(user.home / ".local");
  }
  read_prefix(prefix);
  if (venv && contains(*venv, "include-system-site-packages = true")) {
    read_prefix(base);
  }
  m_destination = (transaction.user_site ? user.home / ".local" : prefix) / "lib";
  m_site_folder = m_destination / python / "site-packages";
  m_externally_managed =
      !venv && files.inspect(base / "lib" / python / "EXTERNALLY-MANAGED").exists();
}

SitePackages::SitePackages(const host::FileView& files, const Path& folder)
    : m_files(files), m_destination(folder), m_site_folder(folder) {
  read_folder(folder);
}

void SitePackages::read_windows_layout(const PipTransaction& transaction, const User& user) {
  const Path prefix = prefix_of(transaction.python);
  const std::string venv = m_files.read(prefix / "pyvenv.cfg").value_or("");
  const Strings homes = header_values(venv, "home =");
  const Path base = homes.empty() ? prefix : prefix / homes.front();
  m_destination = prefix / "Lib";
  if (transaction.user_site) {
    // The folder is named like the interpreter's DLL: Python311.
    m_destination = user.home / "AppData/Roaming/Python/Python/site-packages";
    for (const auto& name : m_files.list(base)) {
      if (matches_glob("python3?*.dll", to_lower(name)) && !contains(name, "_")) {
        m_destination = m_destination.parent().parent() /
                        ("P" + name.substr(1, name.find('.') - 1)) / "site-packages";
      }
    }
    read_folder(m_destination);
  }
  m_site_folder = transaction.user_site ? m_destination : prefix / "Lib/site-packages";
  read_folder(prefix / "Lib/site-packages");
  if (contains(venv, "include-system-site-packages = true")) {
    read_folder(base / "Lib/site-packages");
  }
  m_externally_managed = venv.empty() && m_files.inspect(base / "Lib/EXTERNALLY-MANAGED").exists();
}

void SitePackages::read_folder(const Path& folder) {
  m_folders.push_back(folder);
  for (const auto& entry : m_files.list(folder)) {
    // pip puts what it replaces aside under a name with a tilde.
    if (!is_python_metadata(entry) || entry.starts_with('~')) {
      continue;
    }
    // The form is name-version[-pyX.Y]. Only old tools leave a '-' in the name, and some give no
    // version.
    const Strings parts = split(entry.substr(0, entry.rfind('.')), '-');
    auto version = std::find_if(parts.begin() + 1, parts.end(), [](const std::string& part) {
      return parse_number(part.substr(0, 1)).has_value();
    });
    Distribution distribution{version == parts.end() ? "" : *version, folder / entry};
    if (version == parts.end() && m_files.follow(folder / entry).type == FileType::directory) {
      distribution.version =
          join(header_values(
                   m_files.read_start(folder / entry / "PKG-INFO", k_largest_header).value_or(""),
                   "Version:"),
               "");
    }
    const auto [known, is_new] = m_distributions.emplace(
        normalize_python_name(join({parts.begin(), version}, "-")), distribution);
    // pip leaves the folder of a version that it replaces if conda has put more in it.
    if (const Path& other = known->second.folder; !is_new && other.name().ends_with(".dist-info") &&
                                                  !m_files.inspect(other / "METADATA").exists()) {
      known->second = distribution;
    }
  }
}

std::string SitePackages::version_of(const std::string& name) const {
  const auto found = m_distributions.find(name);
  return found == m_distributions.end() ? "" : found->second.version;
}

std::optional<Path> SitePackages::folder_of(const std::string& name) const {
  const auto found = m_distributions.find(name);
  return found == m_distributions.end() ? std::nullopt : std::optional(found->second.folder);
}

bool SitePackages::meets(const PipRequirement& requirement) const {
  const std::string version = version_of(requirement.name());
  try {
    return !version.empty() && (requirement.specifiers().empty() ||
                                requirement.matches(Version::parse(Scheme::pep440, version)));
  } catch (const Error&) {
    return false;  // A version from before PEP 440 meets no bound.
  }
}

std::string SitePackages::metadata_of(const std::string& name) const {
  const auto folder = folder_of(name);
  return folder ? m_files.read_start(*folder / "METADATA", k_largest_header).value_or("") : "";
}

const std::vector<PipRequirement>& SitePackages::requirements_of(const std::string& name) const {
  const auto [found, is_new] = m_requirements.try_emplace(name);
  std::vector<PipRequirement>& requirements = found->second;
  Problems unreadable;
  for (const auto& text : is_new ? header_values(metadata_of(name), "Requires-Dist:") : Strings{}) {
    unreadable.attempt(
        {}, [&] { requirements.push_back(PipRequirement::parse(without_address(text))); });
  }
  return requirements;
}

std::optional<std::string> SitePackages::installer_of(const std::string& name) const {
  const auto folder = folder_of(name);
  const auto text = folder ? m_files.read(*folder / "INSTALLER") : std::nullopt;
  return text ? std::optional<std::string>(trim(*text)) : std::nullopt;
}

bool SitePackages::is_from_conda(const std::string& name) const {
  // pip always signs its work; conda's builds sign theirs, or in old formats do not sign at all.
  const auto installer = installer_of(name);
  return installer ? *installer == "conda"
                   : m_distributions.contains(name) &&
                         m_files.inspect(m_destination.parent() / "conda-meta").exists();
}

bool SitePackages::is_from_a_source(const std::string& name) const {
  const auto folder = folder_of(name);
  return folder && m_files.inspect(*folder / "direct_url.json").exists() && !is_from_conda(name);
}

bool SitePackages::is_from_an_index(const std::string& name) const {
  const auto installer = installer_of(name);
  return (installer == "pip" || installer == "uv") && !is_from_a_source(name);
}

Strings SitePackages::dependencies_of(const std::string& name, bool with_extras) const {
  Strings names;
  for (const auto& needed : requirements_of(name)) {
    if (with_extras || !contains(needed.marker(), "extra")) {
      names.push_back(needed.name());
    }
  }
  return names;
}

std::vector<RecordedFile> SitePackages::record_of(const std::string& name) const {
  const auto folder = folder_of(name);
  if (!folder || !folder->name().ends_with(".dist-info")) {
    return {};
  }
  std::vector<RecordedFile> record;
  for (const auto& line : split_lines(m_files.read(*folder / "RECORD").value_or(""))) {
    // Each line is CSV: the path, in quotes if it has commas, then a hash and a size.
    const bool is_quoted = line.starts_with('"');
    const size_t end = std::min(line.find(',', is_quoted ? line.rfind('"') : 0), line.size());
    std::string path =
        is_quoted ? replace_all(line.substr(1, end - 2), "\"\"", "\"") : line.substr(0, end);
    const size_t start = std::min(end + 1, line.size());
    if (!path.empty() && path.find('\0') == std::string::npos) {
      record.push_back({std::move(path), line.substr(start, line.find(',', start) - start)});
    }
  }
  return record;
}

std::vector<Path> SitePackages::files_of(const std::string& name) const {
  std::vector<Path> paths;
  for (const auto& file : record_of(name)) {
    paths.push_back(m_distributions.at(name).folder.parent() / file.path);
  }
  return paths;
}

std::map<std::string, std::string> SitePackages::versions() const {
  std::map<std::string, std::string> versions;
  for (const auto& [name, distribution] : m_distributions) {
    versions[name] = distribution.version;
  }
  return versions;
}

std::map<std::string, std::string> SitePackages::installed_by_conda() const {
  std::map<std::string, std::string> versions;
  for (const auto& [name, distribution] : m_distributions) {
    if (is_from_conda(name)) {
      versions[name] = distribution.version;
    }
  }
  return versions;
}

Claim python_package_claim(const std::string& name, const Path& prefix) {
  return {"python package", claim_key(prefix) + '\0' + name, name + " in " + prefix.str()};
}

}  // namespace provision
