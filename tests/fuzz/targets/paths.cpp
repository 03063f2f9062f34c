// Two lines, each of which may be a path, a glob or an address, and then the text of a Path list.

#include "fetch/network.hpp"
#include "fetch/url.hpp"
#include "fuzz/support/target.hpp"
#include "host/dll_folders.hpp"
#include "util/path_list.hpp"
#include "util/windows_names.hpp"

namespace provision::fuzz {
namespace {

void check_path(const Path& path) {
  require(Path(path.str()).str() == path.str(), "a path reads back");
  require(path.is_within(path.parent()) && path.is_within(path.root()), "a path is in its folder");
  Path rebuilt = path.root();
  for (const auto& part : path.parts()) {
    require(!part.empty() && part != "." && part != "..", "a path is tidy");
    rebuilt = rebuilt / part;
  }
  require(rebuilt.str() == path.str(), "a path is its root and its parts");
  // Only Windows takes an address for a share.
  if (!path.str().starts_with('\\')) {
    require(fetch::local_path_of(fetch::file_url(path)) == path, "a file's address reads back");
  }
}

void check_paths(const std::string& first, const std::string& second) {
  const auto folder = parsed([&] { return Path(first); });
  require(folder.has_value() == Path::is_absolute(first), "what is absolute makes a path");
  const auto path = folder ? parsed([&] { return folder->at(second); }) : std::nullopt;
  if (path) {
    check_path(*folder);
    check_path(*path);
    require((*folder < *path) == (*path > *folder), "the order of paths is antisymmetric");
    require((*folder == *path) == (folder->is_within(*path) && path->is_within(*folder)),
            "equal paths are in each other");
  }
  const std::string folded = fold_case(first);
  require(folded.size() == first.size() && fold_case(folded) == folded, "case folds once");
  require(matches_glob(first, first) &&
              (!matches_glob(first, second) || matches_glob(first + "*", second)),
          "a glob matches itself, and a star takes nothing away");
}

void check_addresses(const std::string& first, const std::string& second) {
  require(fetch::percent_decode(fetch::percent_encode(first)) == first, "encoded text reads back");
  if (!accepts([&] { fetch::require_url(first); })) {
    return;
  }
  accepts([&] { fetch::display_name(first); });
  accepts([&] { fetch::local_path_of(first); });
  const Network network{.mirrors = {{first, "https://mirror.invalid"}}};
  require(network.mirrored(first).starts_with("https://mirror.invalid"), "a mirror covers itself");
  require(network.mirrored(second) == second ||
              network.mirrored(second).starts_with("https://mirror.invalid"),
          "an address goes to its mirror or stays");
  require(network.unmirrored(second) == second || contains(second, "https://mirror.invalid"),
          "only a mirror's address is turned back");
  const auto link = fetch::link_in(second, first, "a.whl");
  require(!link || !link->starts_with("file:") || to_lower(first).starts_with("file:"),
          "a server's page leads to no file of this machine");
  if (const auto target = parsed([&] { return fetch::carry_login(first, second); })) {
    require(
        *target == second || to_lower(fetch::host_of(*target)) == to_lower(fetch::host_of(first)),
        "a login stays with its host");
  }
}

std::optional<std::string> variable(const std::string& name) {
  return fold_case(name) == "ROOT" ? std::optional<std::string>(R"(C:\Windows)") : std::nullopt;
}

void check_path_list(const std::string& list, const std::string& first, const std::string& second) {
  require(join(split_path_list(list), ";") == list, "a list is its entries");
  require(expand_references(list, [](const std::string&) { return std::nullopt; }) == list,
          "references to nothing stay");
  host::folders_on_path(list);
  // A recipe's folders are whole paths, and no name on Windows holds a quote.
  if (!Path::is_absolute(first) || !Path::is_absolute(second) || contains(first + second, "\"")) {
    return;
  }
  const PathListEdit edit{.prepend = {first}, .append = {second}};
  const std::string edited = edit_path_list(list, edit, variable);
  require(edit_path_list(edited, edit, variable) == edited, "a second edit changes nothing");
  const PathListEdit removal{.remove = {first, second}};
  require(edit_path_list(edited, removal, variable) == edit_path_list(list, removal, variable),
          "an edit leaves the other entries alone");
}

void fuzz_paths(std::string_view input) {
  const std::string first = take_line(input);
  const std::string second = take_line(input);
  check_paths(first, second);
  check_addresses(first, second);
  check_path_list(std::string(input), first, second);
}

const Registration k_paths("paths", fuzz_paths);

}  // namespace
}  // namespace provision::fuzz
