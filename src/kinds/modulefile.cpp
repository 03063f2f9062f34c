#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/keys.hpp"
#include "kinds/environment/variables.hpp"
#include "kinds/kinds.hpp"
#include "packages/system/package.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

void require_module_name(const std::string& name) {
  for (const auto& part : split(name, '/')) {
    if (!is_word(part, "._-+") || part.starts_with('.') || part.starts_with('-') ||
        part.ends_with(".lua")) {
      throw Error(fmt::format("'{}' cannot be a module's name", name),
                  "write it like python/tensorflow14: letters, digits and ._-+, with / between");
    }
  }
}

// Lmod's built-in Tcl reads a file as Latin-1 and hands its values on as UTF-8, which would encode
// them twice. Every other reader writes in the encoding that it reads in.
constexpr std::string_view k_utf8_procedure = R"(proc utf8 {text} {
  if {[string match */tcl2lua.tcl [info nameofexecutable]]} {
    return [encoding convertfrom utf-8 [encoding convertto [encoding system] $text]]
  }
  return $text
}
)";

bool has_byte_from(std::string_view text, unsigned char lowest) {
  return std::ranges::any_of(text, [&](char c) { return static_cast<unsigned char>(c) >= lowest; });
}

// Returns one word that Tcl reads back as exactly `text`.
std::string quote_tcl(const std::string& text) {
  if (printable(text) != text) {
    throw Error(fmt::format("a modulefile cannot carry '{}'", printable(text)),
                "keep to one line, with no control characters");
  }
  // Such a byte starts a character past U+FFFF, which Tcl 8 lacks.
  if (has_byte_from(text, 0xf0)) {
    throw Error(fmt::format("Lmod would garble a character of '{}'", text),
                "leave out emoji and other characters past U+FFFF");
  }
  std::string word = "\"";
  for (const char c : text) {
    word += contains("\\\"$[]{}", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  }
  word += '"';
  return has_byte_from(text, 0x80) ? "[utf8 " + word + "]" : word;
}

// Lmod turns the file into Lua, escaping neither folders nor the description, and trims values.
void require_safe_in_lmod(const Value& keys, const VariableChanges& changes) {
  if (contains(keys["description"].text, "]===")) {
    throw Error("Lmod would take ']===' for the end of the description", "reword it",
                keys["description"].position);
  }
  for (const auto& change : changes) {
    const std::string value = join(change.values, ":");
    if (change.kind == VariableChange::Kind::set && value.ends_with(' ')) {
      throw Error("Lmod would drop the blank at the end of " + change.name, "remove it");
    }
    if (change.kind != VariableChange::Kind::set &&
        value.find_first_of("\"\\") != std::string::npos) {
      throw Error("Lmod would read a \" or \\ in a folder of " + change.name + " as code",
                  "rename the folder, or name a link to it");
    }
  }
}

std::string modulefile_text(const Value& keys, const VariableChanges& changes) {
  require_safe_in_lmod(keys, changes);
  std::string text;
  if (keys.has("description")) {
    text += "module-whatis " + quote_tcl(keys["description"].text) + "\n";
  }
  for (const auto& other : keys["conflicts"].texts()) {
    text += "conflict " + other + "\n";
  }
  for (const auto& change : changes) {
    const char* command = change.kind == VariableChange::Kind::set ? "setenv" : "append-path";
    command = change.kind == VariableChange::Kind::prepend ? "prepend-path" : command;
    if (!change.values.empty()) {
      text += fmt::format("{} {} {}\n", command, change.name, quote_tcl(join(change.values, ":")));
    }
  }
  return fmt::format("#%Module1.0\n{}{}{}", k_written_by,
                     has_byte_from(text, 0x80) ? k_utf8_procedure : "", text);
}

// On Red Hat's family the two tools share a folder. On Debian's they exclude each other.
Path usual_folder(const Setting& setting) {
  const Machine& machine = setting.machine;
  if (!machine.facts.is_debian_like()) {
    return Path("/etc/modulefiles");
  }
  const bool lmod = setting.claimed.contains(package_claim("lmod")) ||
                    machine.files(machine.self).inspect(Path("/usr/share/lmod/lmod/init")).exists();
  return Path(lmod ? "/etc/lmod/modules" : "/usr/share/modules/modulefiles");
}

Goals modulefile_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Path folder =
      keys.has("folder") ? path_of(keys["folder"], resource, machine) : usual_folder(setting);
  const Path path = folder / keys["name"].text;
  auto goal =
      std::make_unique<FileGoal>("modulefile " + keys["name"].text, machine.actor_for(path));
  goal->add_file(path, modulefile_text(keys, variable_changes_of(resource, machine, std::nullopt)),
                 resource.is_absent(), attributes_of(keys));
  return only(std::move(goal));
}

}  // namespace

Kind modulefile_kind() {
  recipe::Shape keys = record({
      required("name", text(require_module_name), "What `module load` takes."),
      key("folder", text(), "A folder of MODULEPATH. Default: the distribution's."),
      key("description", text(), "One line, for `module whatis`."),
      key("conflicts", one_or_list(text(require_module_name)), "Modules that exclude this one."),
      key("mode", mode_shape(), "The file's permissions, such as 0644."),
  });
  keys.parts.add(variable_keys());
  return {.name = "modulefile",
          .description = "A module for Environment Modules and Lmod.",
          .keys = keys,
          .subject = {"name"},
          .goals = modulefile_goals,
          .comes_last = true,
          .readers = Readers::all_users,
          .only_on_linux = {{.hint = "use `environment`"}}};
}

}  // namespace provision
