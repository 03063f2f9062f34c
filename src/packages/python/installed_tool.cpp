#include "packages/python/installed_tool.hpp"

#include "host/system.hpp"

namespace provision {

std::optional<Version> version_of_tool(const Path& program, const User& user,
                                       const Services& services) {
  std::optional<Version> version;
  best_effort([&] {
    const Strings words =
        split_words(services.tools.probe({{program.str(), "--version"}}, user).out);
    if (words.size() > 1 && words[0] == program.name()) {
      version = Version::parse(Scheme::pep440, words[1]);
    }
  });
  return version;
}

// Only the home of the user who will run it is searched, so root never runs another user's file.
std::optional<Path> find_tool(const std::string& name, const std::string& home_folder,
                              const std::string& least, const User& user,
                              const Services& services) {
  const Machine& machine = services.machine;
  const auto search = machine.runs_as(user) ? host::environment_variable("PATH") : std::nullopt;
  Strings folders = split(search.value_or(""), ':');
  append(folders, {(user.home / ".local/bin").str(), (user.home / home_folder).str(),
                   "/usr/local/bin", "/usr/bin"});
  for (const auto& folder : folders) {
    bool is_there = false;
    // WSL appends Windows's PATH, and this user may not be allowed into a folder.
    best_effort([&] {
      is_there = folder.starts_with('/') && !folder.starts_with("/mnt/") &&
                 machine.files(user).follow(Path(folder) / name).type == FileType::regular;
    });
    const auto version =
        is_there ? version_of_tool(Path(folder) / name, user, services) : std::nullopt;
    if (version && std::is_gteq(*version <=> Version::parse(Scheme::pep440, least))) {
      return Path(folder) / name;
    }
  }
  return std::nullopt;
}

Download download_in(const Value& row) {
  return {row["url"].text, Sha256::parse(row["sha256"].text), parse_number(row["size"].text)};
}

}  // namespace provision
