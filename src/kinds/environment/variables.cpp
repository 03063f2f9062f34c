#include "kinds/environment/variables.hpp"

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

constexpr std::string_view k_prefix = "$CONDA_PREFIX";

// %VARIABLES% are left for Windows to expand. A script then need not spell out the environment's
// own path, which cmd might read in the wrong code page.
std::optional<std::string> unexpanded_folder(std::string text, bool has_prefix) {
  if (has_prefix && text.starts_with(k_prefix)) {
    text = "%CONDA_PREFIX%" + text.substr(k_prefix.size());
  }
  const bool is_anchored =
      text.starts_with('%') || (Path::is_absolute(text) && Path(text).is_windows());
  return has_reference(text) && is_anchored ? std::optional(replace_all(text, "/", "\\"))
                                            : std::nullopt;
}

void require_fit_for_windows(const VariableChange& change, const Position& position) {
  const bool is_list = change.kind != VariableChange::Kind::set;
  for (const auto& value : change.values) {
    if (printable(value) != value || (is_list && contains(value, "\""))) {
      throw Error("on Windows, " + change.name + " cannot hold '" + printable(value) + "'",
                  "keep to one line, and give folders without quotes", position);
    }
    if (contains(fold_case(value), "%" + fold_case(change.name) + "%")) {
      throw Error(change.name + " cannot hold itself",
                  "use `prepend` or `append`, with only the new folders", position);
    }
  }
}

std::string folder_of(const Value& value, const Resource& resource, const Machine& machine,
                      const std::optional<Path>& prefix) {
  if (machine.facts.is_windows()) {
    if (auto folder = unexpanded_folder(with_home(value.text, machine), prefix.has_value())) {
      return *folder;
    }
  }
  if (prefix && value.text.starts_with(k_prefix)) {
    return Path(prefix->str() + value.text.substr(k_prefix.size())).str();
  }
  if (value.text.starts_with('$')) {
    throw Error("no shell reads a folder's name, so this variable would stay as it is",
                "write the path, or ~ for the home; $CONDA_PREFIX works with `scope: conda`",
                value.position);
  }
  return path_of(value, resource, machine).str();
}

void add_entry(VariableChange& change, const Value& entry, const Resource& resource,
               const Machine& machine, const std::optional<Path>& prefix) {
  const bool lists_endings = machine.facts.is_windows() && fold_case(change.name) == "PATHEXT";
  change.values.push_back(lists_endings ? entry.text : folder_of(entry, resource, machine, prefix));
  if (machine.facts.is_windows()) {
    require_fit_for_windows(change, entry.position);
  } else if (contains(change.values.back(), ":")) {
    throw Error("a folder in a search path cannot hold ':'",
                "give each folder as an item of a list", entry.position);
  }
}

}  // namespace

std::vector<recipe::Shape> variable_keys() {
  const auto variable = variable_name_shape();
  const recipe::Shape path = record({
      required("path", text(), "A path, which may start with ~ or $CONDA_PREFIX."),
      key("format", text(), "Text around it, with %s for the path."),
  });
  return {
      key("set", map(either({any_text(), path}), variable), "Name to literal text, or to a path."),
      key("prepend", map(one_or_list(text()), variable), "Name to folders that go first."),
      key("append", map(one_or_list(text()), variable), "Name to folders that go last.")};
}

VariableChanges variable_changes_of(const Resource& resource, const Machine& machine,
                                    const std::optional<Path>& prefix) {
  const Value& keys = resource.keys;
  const auto folder = [&](const Value& value) {
    return folder_of(value, resource, machine, prefix);
  };
  VariableChanges changes;
  for (const auto& item : keys["set"].items) {
    if (item.key.ends_with("PATH") &&
        (contains(item.text, "$" + item.key) || contains(item.text, "${" + item.key))) {
      throw Error("`set` expands nothing, so " + item.key + " would lose what it holds",
                  "use `prepend` or `append`", item.position);
    }
    changes.push_back(
        {VariableChange::Kind::set,
         item.key,
         {item.has("path") ? replace_all(item["format"].text_or("%s"), "%s", folder(item["path"]))
                           : item.text}});
    if (machine.facts.is_windows()) {
      require_fit_for_windows(changes.back(), item.position);
    }
  }
  for (const auto kind : {VariableChange::Kind::prepend, VariableChange::Kind::append}) {
    for (const auto& item :
         keys[kind == VariableChange::Kind::append ? "append" : "prepend"].items) {
      changes.push_back({kind, item.key});
      for (const auto& entry : item.each()) {
        add_entry(changes.back(), entry, resource, machine, prefix);
      }
    }
  }
  if (changes.empty() && !resource.is_absent()) {
    throw Error("'" + resource.kind + "' changes nothing", "add `set`, `prepend` or `append`");
  }
  return changes;
}

namespace {

// A DLL may be a gigabyte in size, but its header holds its link time and its checksum.
bool are_alike(const Path& one, const Path& other, const host::FileView& files) {
  constexpr size_t k_header = 4096;
  if (files.follow(one).size != files.follow(other).size) {
    return false;
  }
  // For a file that is yet to be unpacked, only the hash is known.
  return files.read_start(one, k_header) == files.read_start(other, k_header) ||
         files.hash(one) == files.hash(other);
}

// Windows stops at the first match, so each name that is found in `earlier` leaves `names`.
Strings take_shadowed(Strings& names, const Path& folder, const Path& earlier,
                      const host::FileView& files) {
  Strings shadowed;
  for (const auto& name : Strings(names)) {
    if (files.follow(earlier / name).type == FileType::regular) {
      std::erase(names, name);
      if (!are_alike(earlier / name, folder / name, files)) {
        shadowed.push_back(name);
      }
    }
  }
  return shadowed;
}

}  // namespace

Strings shadow_warnings(const PathListEdit& edit, const WindowsVariables& variables,
                        const host::FileView& files) {
  const auto search = folders_of(split_path_list(variables.in_new_terminal("Path").value_or("")),
                                 variables.lookup());
  Strings added = edit.prepend;
  append(added, edit.append);
  Strings warnings;
  Problems unreadable;  // Windows skips unreadable folders too.
  for (const auto& folder : folders_of(added, variables.lookup())) {
    Strings names;
    unreadable.attempt({}, [&] { names = files.list(folder); });
    std::erase_if(names, [](const auto& name) { return !to_lower(name).ends_with(".dll"); });
    for (auto earlier = search.begin(); earlier != search.end() && *earlier != folder; ++earlier) {
      Strings shadowed;
      unreadable.attempt({}, [&] { shadowed = take_shadowed(names, folder, *earlier, files); });
      if (!shadowed.empty()) {
        warnings.push_back(fmt::format(
            "{} comes before {} on the Path and shadows it with another version of {}; take it off "
            "the Path, or put it later",
            earlier->str(), folder.str(), join(shadowed, ", ")));
      }
    }
  }
  return warnings;
}

}  // namespace provision
