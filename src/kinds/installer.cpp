#include <fmt/core.h>

#include "engine/keys.hpp"
#include "engine/windows_variables.hpp"
#include "fetch/url.hpp"
#include "kinds/command.hpp"
#include "kinds/kinds.hpp"
#include "util/version_range.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

// Windows's exit codes have 32 bits, and its tools also show them in hexadecimal or with a sign.
int code_of(const std::string& text) {
  const bool is_hex = to_lower(text).starts_with("0x");
  const bool is_negative = text.starts_with('-');
  const auto code =
      is_hex ? parse_number(text.substr(2), 16) : parse_number(text.substr(is_negative ? 1 : 0));
  if (!code || *code > (is_negative ? uint64_t{INT32_MAX} + 1 : UINT32_MAX)) {
    throw Error(text + " cannot be an exit code", "see the vendor's list");
  }
  return static_cast<int>(is_negative ? 0 - *code : *code);
}

recipe::Shape code_shape() {
  return text([](const std::string& code) { code_of(code); }, "^(-?[0-9]+|0[xX][0-9a-fA-F]+)$");
}

std::vector<int> codes_of(const Value& list, const Facts& facts) {
  std::vector<int> codes;
  for (const auto& item : list.each()) {
    codes.push_back(code_of(item.text));
    if (codes.back() < 0 && !facts.is_windows()) {
      throw Error(item.text + " cannot be an exit code", "see the vendor's list", item.position);
    }
  }
  return codes;
}

void read_codes(Installer& installer, const Value& keys, const Facts& facts) {
  constexpr int k_reboot_required = 3010;
  constexpr int k_reboot_initiated = 1641;
  installer.success_codes =
      keys.has("success_codes") ? codes_of(keys["success_codes"], facts) : std::vector{0};
  installer.reboot_codes = codes_of(keys["reboot_codes"], facts);
  for (const auto& item : keys["failure_codes"].items) {
    installer.failure_codes[code_of(item.key)] = item.text;
  }
  for (const int code : {k_reboot_required, k_reboot_initiated}) {
    if (facts.is_windows() && !keys.has("reboot_codes") &&
        !includes(installer.success_codes, code) && !installer.failure_codes.contains(code)) {
      installer.reboot_codes.push_back(code);
    }
  }
}

// A plain file name is kept, since some installers check its ending and Windows relies on it.
std::string installer_name_of(const std::string& url, const Facts& facts) {
  const std::string name = fetch::display_name(url);
  const bool is_plain = is_word(name, "._-+") && !name.starts_with('.');
  if (!facts.is_windows()) {
    return is_plain ? name : "installer";
  }
  for (const std::string ending : {".exe", ".msi", ".bat", ".cmd"}) {
    if (to_lower(name).ends_with(ending)) {
      return is_plain ? name : "installer" + ending;
    }
  }
  if (to_lower(name).ends_with(".ps1")) {
    throw Error("an installer is an .exe, .msi, .bat or .cmd file",
                "put the script in place with `file`, and run powershell with a `command`");
  }
  return "installer.exe";
}

Installer installer_of(const Resource& resource, const Facts& facts) {
  const Value& keys = resource.keys;
  Installer installer{.url = keys["url"].text, .signer = keys["signer"].text};
  if (keys.has("url") && !keys.has("sha256") && !keys.has("signer")) {
    throw Error("'url' needs 'sha256'",
                facts.is_windows() ? "add the installer's hash, or its vendor as `signer`"
                                   : "add 'sha256': The installer's hash.",
                keys["url"].key_position);
  }
  if (keys.has("sha256") || keys.has("source")) {
    const Download file = download_of(resource, "source");
    installer.url = file.url;
    installer.sha256 = file.sha256;
  }
  installer.name = installer_name_of(installer.url, facts);
  read_codes(installer, keys, facts);
  return installer;
}

// msiexec wants the quotes around a property's value alone, and a quote in it doubled.
std::string msiexec_word(const std::string& argument) {
  const size_t equals = argument.find('=');
  const size_t start =
      equals != std::string::npos && is_word(argument.substr(0, equals), "_.") ? equals + 1 : 0;
  const std::string value = argument.substr(start);
  if (!value.empty() && value.find_first_of(" \t\"") == std::string::npos) {
    return argument;
  }
  return argument.substr(0, start) + '"' + replace_all(value, "\"", "\"\"") + '"';
}

Command command_of(const Installer& installer, const Strings& given, const Machine& machine) {
  const bool on_windows = machine.facts.is_windows();
  const std::string file =
      fmt::format("{}{}{}", k_scratch, on_windows ? '\\' : '/', installer.name);
  const bool is_msi = on_windows && to_lower(installer.name).ends_with(".msi");
  Command command{{file}};
  if (is_msi) {
    command.arguments = {(windows_folder(machine, "SystemRoot") / "System32/msiexec.exe").str(),
                         "/i", file, "/qn", "/norestart"};
    command.verbatim_arguments = given.size();
  } else if (on_windows && !given.empty() && given.back().starts_with("/D=")) {
    command.verbatim_arguments = 1;  // NSIS reads the rest of the line as the folder.
  }
  for (const auto& argument : given) {
    const std::string word = with_home(argument, machine);
    command.arguments.push_back(is_msi ? msiexec_word(word) : word);
  }
  return command;
}

Goals installer_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Installer installer = installer_of(resource, machine.facts);
  RunCommand run{.command = command_of(installer, keys["args"].texts(), machine),
                 .installer = installer};
  if (keys.has("installed")) {
    run.guard.installed = {keys["installed"].text, keys["installed_version"].text};
  }
  auto goal =
      command_goal(run, "installer " + keys["id"].text_or(fetch::display_name(installer.url)),
                   resource, machine);
  goal->may_ask_for_reboot = !installer.reboot_codes.empty();
  if (machine.facts.is_windows() && !keys.has("as")) {
    goal->outline.needs_root = !goal->folder || !machine.is_in_home(*goal->folder);
  }
  return only(std::move(goal));
}

void check_range(const std::string& range) {
  VersionRange::parse(Scheme::dotted, range);
}

}  // namespace

Kind installer_kind() {
  Kind kind{
      "installer",
      "A vendor's installer, checked against its hash or signature and run unattended.",
      record(
          {
              key("url", url_shape(), "An address to download; needs sha256, or signer."),
              key("source", text(), "A file beside the recipe."),
              key("sha256", sha256_shape(), "The installer's hash."),
              key("signer", text(), "Windows: who must have signed it, by name or whole subject."),
              key("args", list(any_text()), "Its arguments. No shell is involved."),
              key("creates", text(), "A path that it makes. While that exists, it is not run."),
              key("installed", text(), "Windows: a glob on its name among the installed programs."),
              key("installed_version", text(check_range), "The versions of it that will do."),
              key("success_codes", one_or_list(code_shape()), "Exit codes of success. Default: 0."),
              key("reboot_codes", one_or_list(code_shape()),
                  "Exit codes that ask for a reboot. Default on Windows: 3010 and 1641."),
              key("failure_codes", map(text(), code_shape()), "Exit code to what it means."),
              key("timeout", number(), "Its time limit in seconds. Default: 3600."),
              key("as", choice({"user", "root"}), "Who runs it: the target user, or root."),
          },
          {one_of({"url", "source"}), apart({"url", "source"}), one_of({"creates", "installed"}),
           needs("installed_version", "installed")}),
      {"creates", "installed"},
      installer_goals,
      false};
  kind.only_on_windows = {{"signer", "give `sha256`"},
                          {"installed", "give `creates`"},
                          {"installed_version", "give `creates`"}};
  return kind;
}

}  // namespace provision
