#include "packages/dnf/version_locks.hpp"

#include <fmt/core.h>

#include "util/ini.hpp"

namespace provision {
namespace {

// dnf writes name-E:V-R.*, and yum E:name-V-R.*. The name is empty if a line locks nothing.
std::string name_in(std::string_view line) {
  line = trim(line);
  if (line.starts_with('#') || line.starts_with('!')) {
    return "";
  }
  if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    if (!parse_number(line.substr(0, colon))) {
      return std::string(line.substr(0, line.rfind('-', colon)));
    }
    line.remove_prefix(colon + 1);
  }
  // A lock that was made by hand may lack the release, or the version too.
  for (int part = 0; part < 2; ++part) {
    const size_t dash = line.rfind('-');
    if (dash != std::string_view::npos && line.find_first_of("0123456789*", dash) == dash + 1) {
      line = line.substr(0, dash);
    }
  }
  return std::string(line);
}

}  // namespace

VersionLocks::VersionLocks(const RpmTool& tool, const host::FileView& files)
    : m_tool(tool), m_path(tool.plugin_folder / "versionlock.list") {
  const Path configuration = tool.plugin_folder / k_lock_configuration;
  const auto text = files.read(configuration);
  m_has_plugin = text.has_value();
  const IniSection plugin = Ini(text.value_or("")).section("main");
  const std::string list = replace_all(plugin.get("locklist"), "file://", "");
  if (list.starts_with('/')) {
    m_path = Path(list);
  }
  // Unless they are told otherwise, dnf loads plug-ins and yum does not.
  Ini main(files.read(tool.configuration).value_or("[main]\nplugins=1"));
  if (!main.section("main").flag("plugins", tool.is_dnf())) {
    m_switched_off_in = tool.configuration;
  } else if (m_has_plugin && (!plugin.flag("enabled", tool.is_dnf()) || !list.starts_with('/'))) {
    m_switched_off_in = configuration;
  }
  m_lines = split_lines(files.read(m_path).value_or(""));
}

void VersionLocks::require_in_force() const {
  if (m_switched_off_in) {
    throw Error(
        fmt::format("{} would ignore a hold, because of {}", m_tool.name, m_switched_off_in->str()),
        *m_switched_off_in == m_tool.configuration
            ? "set plugins=1 there"
            : "set enabled=1 there, and a locklist that is a file");
  }
}

std::string VersionLocks::str() const {
  return m_lines.empty() ? "" : join(m_lines, "\n") + "\n";
}

bool VersionLocks::has(const std::string& name) const {
  return std::ranges::any_of(m_lines,
                             [&](const std::string& line) { return name_in(line) == name; });
}

bool VersionLocks::holds(const std::string& name, const std::string& version) const {
  return m_has_plugin && !m_switched_off_in && includes(m_lines, entry_for(name, version));
}

void VersionLocks::add(const std::string& name, const std::string& version) {
  if (const std::string entry = entry_for(name, version); !includes(m_lines, entry)) {
    m_lines.push_back(entry);
  }
}

void VersionLocks::release(const std::function<bool(const std::string& name)>& is_meant) {
  std::erase_if(m_lines, [&](const std::string& line) {
    const std::string name = name_in(line);
    return !name.empty() && is_meant(name);
  });
}

std::string VersionLocks::entry_for(const std::string& name, const std::string& version) const {
  const Strings parts = split(contains(version, ":") ? version : "0:" + version, ':');
  return m_tool.is_dnf() ? fmt::format("{}-{}:{}.*", name, parts[0], parts[1])
                         : fmt::format("{}:{}-{}.*", parts[0], name, parts[1]);
}

}  // namespace provision
