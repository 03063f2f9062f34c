#include "resources/pip/site_packages.hpp"

#include <set>

#include "resources/conda/conda_tool.hpp"

namespace provision::resources {
namespace {

constexpr size_t k_largest_header = size_t{128} << 10U;

Strings header_values(const std::string& metadata, std::string_view field) {
  Strings values;
  for (const auto& line : split_lines(metadata)) {
    if (line.empty()) {
      break;
    }
    if (line.starts_with(field)) {
      values.emplace_back(trim(line.substr(field.size())));
    }
  }
  return values;
}

}  // namespace

bool is_python_metadata(std::string_view name) {
  return name.ends_with(".dist-info") || name.ends_with(".egg-info");
}

SitePackages::SitePackages(const host::FileView& files, const PipTransaction& transaction,
                           const User& user)
    : m_files(files) {
  if (transaction.python.is_windows()) {
    read_windows_layout(transaction, user);
    return;
  }
  const Path real = files.resolve(transaction.python);
  const Path beside = transaction.python.parent().parent();
  const auto venv = files.read(beside / "pyvenv.cfg");
  const Path base = real.parent().parent();
  const Path prefix = venv ? beside : base;

  // "python3.11", from the program's name or else from the one such folder.
  std::string python = real.name().substr(0, real.name().find_last_of("0123456789") + 1);
  for (const auto& name : contains(python, ".") ? Strings{} : files.list(prefix / "lib")) {
    python = matches_glob("python?.*", name) &&
                     files.inspect(prefix / "lib" / name).type == FileType::directory
                 ? name
                 : python;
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
  m_externally_managed =
      !venv && files.inspect(base / "lib" / python / "EXTERNALLY-MANAGED").exists();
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
    // name-version[-pyX.Y], where only old tools leave a '-' in the name, and some no version.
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
    m_distributions.emplace(normalize_python_name(join({parts.begin(), version}, "-")),
                            distribution);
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

Needed SitePackages::needed_by(std::vector<PipRequirement> requirements,
                               const Applies& applies) const {
  Strings missing;
  std::set<std::string> installed;
  std::set<std::string> seen;
  Problems unreadable;
  for (size_t i = 0; i < requirements.size(); ++i) {
    const PipRequirement parent = requirements[i];
    const auto found = m_distributions.find(parent.name());
    if (found == m_distributions.end() ||
        !seen.insert(parent.name() + join(parent.extras(), ",")).second) {
      continue;
    }
    installed.insert(parent.name());
    const std::string metadata =
        m_files.read_start(found->second.folder / "METADATA", k_largest_header).value_or("");
    for (const auto& text : header_values(metadata, "Requires-Dist:")) {
      unreadable.attempt({}, [&] {
        const PipRequirement needed = PipRequirement::parse(text);
        if (!applies(needed, parent.extras())) {
          return;
        }
        if (m_distributions.contains(needed.name())) {
          requirements.push_back(needed);
        } else if (!includes(missing, needed.name())) {
          missing.push_back(needed.name());
        }
      });
    }
  }
  return {{installed.begin(), installed.end()}, missing};
}

bool SitePackages::is_from_an_index(const std::string& name) const {
  const auto folder = folder_of(name);
  return folder && trim(m_files.read(*folder / "INSTALLER").value_or("")) == "pip" &&
         !m_files.inspect(*folder / "direct_url.json").exists();
}

Strings SitePackages::dependencies_of(const std::string& name, bool with_extras) const {
  const auto folder = folder_of(name);
  const auto metadata =
      folder ? m_files.read_start(*folder / "METADATA", k_largest_header) : std::nullopt;
  Strings names;
  Problems unreadable;
  for (const auto& text : header_values(metadata.value_or(""), "Requires-Dist:")) {
    unreadable.attempt({}, [&] {
      const PipRequirement needed = PipRequirement::parse(text);
      if (with_extras || !contains(needed.marker(), "extra")) {
        names.push_back(needed.name());
      }
    });
  }
  return names;
}

std::vector<Path> SitePackages::files_of(const std::string& name) const {
  const auto folder = folder_of(name);
  if (!folder || !folder->name().ends_with(".dist-info")) {
    return {};
  }
  std::vector<Path> paths;
  for (const auto& line : split_lines(m_files.read(*folder / "RECORD").value_or(""))) {
    // CSV: the path, in quotes if it has commas, then a hash and a size.
    const std::string path = line.starts_with('"')
                                 ? replace_all(line.substr(1, line.rfind('"') - 1), "\"\"", "\"")
                                 : line.substr(0, line.find(','));
    if (!path.empty() && path.find('\0') == std::string::npos) {
      paths.push_back(folder->parent() / path);
    }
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
    // pip always signs its work; conda's builds sign theirs, or in old formats do not sign at all.
    const auto installer = m_files.read(distribution.folder / "INSTALLER");
    const bool in_conda = m_files.inspect(m_destination.parent() / "conda-meta").exists();
    if (installer ? trim(*installer) == "conda" : in_conda) {
      versions[name] = distribution.version;
    }
  }
  return versions;
}

std::string python_package_claim(const std::string& name, const Path& prefix) {
  return name + " in " + prefix.str();
}

}  // namespace provision::resources
