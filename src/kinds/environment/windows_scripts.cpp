#include "kinds/environment/windows_scripts.hpp"

#include <fmt/core.h>

#include "util/path_list.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

// Returns what follows `set "NAME=`. A quote in the value ends the quoting, until the next one.
std::string quote_cmd(std::string_view value) {
  std::string text;
  bool quoted = true;
  for (const auto& part : split_references(value)) {
    if (part.is_reference) {
      text += '%' + part.text + '%';
      continue;
    }
    for (const char c : part.text) {
      quoted = quoted != (c == '"');
      if (c == '%' || (!quoted && contains("^&|<>()", {&c, 1}))) {
        text += c == '%' ? '%' : '^';
      }
      text += c;
    }
  }
  return text;
}

// PowerShell treats typographic quotes as plain ones.
std::string quote_powershell(std::string_view value) {
  std::string text = "\"";
  for (const auto& part : split_references(value)) {
    std::string piece = part.text;
    for (const std::string special : {"`", "$", "\"", "“", "”", "„"}) {
      piece = replace_all(piece, special, "`" + special);
    }
    text += part.is_reference ? "${env:" + part.text + "}" : piece;
  }
  return text + "\"";
}

// In these, {0} is a variable, {1} a quoted value, and {2} a variable that keeps a record.
struct WindowsPhrases {
  std::string (*quote)(std::string_view);
  std::string_view comment;
  std::string_view set;
  std::string_view note_if_new;  // It leaves the folder in _PROVISION_NEW, unless {0} has it.
  std::string_view prepend;
  std::string_view append;
  std::string_view record;
  std::string_view take_out;
  std::string_view save;
  std::string_view restore;
};

// No line has brackets, which "Program Files (x86)" would close, and none compares whole values,
// which may hold quotes.
constexpr WindowsPhrases k_cmd{
    quote_cmd,
    "@rem",
    "@set \"{0}={1}\"\n",
    R"(@set "_PROVISION_NEW={1}"
@set "_PROVISION_REST=;%{0}%;"
@call set "_PROVISION_REST=%%_PROVISION_REST:*;%_PROVISION_NEW%;=x%%"
@if "%_PROVISION_REST:~0,1%"=="x" set "_PROVISION_NEW="
@set "_PROVISION_REST="
)",
    R"(@if defined _PROVISION_NEW if defined {0} set "{0}=%_PROVISION_NEW%;%{0}%"
@if not defined {0} set "{0}=%_PROVISION_NEW%"
)",
    R"(@if defined _PROVISION_NEW if defined {0} set "{0}=%{0}%;%_PROVISION_NEW%"
@if not defined {0} set "{0}=%_PROVISION_NEW%"
)",
    "@if defined _PROVISION_NEW set \"{2}=%_PROVISION_NEW%\"\n",
    R"(@set "_PROVISION_REST=;%{0}%;"
@if defined {2} call set "_PROVISION_REST=%%_PROVISION_REST:;%{2}%;=;%%"
@if defined {2} set "{0}=%_PROVISION_REST:~1,-1%"
@set "_PROVISION_REST="
@set "{2}="
)",
    R"(@if not defined {2}_WAS set "{2}_OLD=%{0}%"
@set "{2}_WAS=x"
)",
    R"(@if defined {2}_WAS set "{0}=%{2}_OLD%"
@set "{2}_WAS="
@set "{2}_OLD="
)"};

constexpr WindowsPhrases k_powershell{
    quote_powershell,
    "#",
    "$env:{0} = {1}\n",
    R"($env:_PROVISION_NEW = {1}
if (";$env:{0};".ToUpper().Contains(";$env:_PROVISION_NEW;".ToUpper())) {{ $env:_PROVISION_NEW = $null }}
)",
    "$env:{0} = @($env:_PROVISION_NEW, $env:{0}).Where({{ $_ }}) -join ';'\n",
    "$env:{0} = @($env:{0}, $env:_PROVISION_NEW).Where({{ $_ }}) -join ';'\n",
    "if ($env:_PROVISION_NEW) {{ $env:{2} = $env:_PROVISION_NEW }}\n",
    R"(if ($env:{2}) {{ $env:{0} = ";$env:{0};".Replace(";$env:{2};", ';') -replace '^;|;$' }}
$env:{2} = $null
)",
    R"(if (-not $env:{2}_WAS) {{ $env:{2}_OLD = $env:{0} }}
$env:{2}_WAS = 'x'
)",
    R"(if ($env:{2}_WAS) {{ $env:{0} = $env:{2}_OLD }}
$env:{2}_WAS = $null
$env:{2}_OLD = $null
)"};

struct Scripts {
  std::string activation;
  std::string deactivation;
};

Scripts scripts_of(const VariableChanges& changes, const std::string& owner, WindowsShell shell) {
  const WindowsPhrases& phrases = shell == WindowsShell::cmd ? k_cmd : k_powershell;
  Scripts scripts;
  size_t folders = 0;
  for (const auto& change : changes) {
    const std::string name = fold_case(change.name);
    const std::string record = record_of(owner, name);
    const auto say = [&](std::string_view phrase, const std::string& value,
                         const std::string& kept) {
      return fmt::format(fmt::runtime(phrase), name, phrases.quote(value), kept);
    };
    const bool is_set = change.kind == VariableChange::Kind::set;
    // conda edits PATH too, so its old value cannot simply be put back.
    const bool is_shared = name == "PATH" && !is_set;
    if (!is_shared && !contains(scripts.activation, record + "_WAS")) {
      scripts.activation += say(phrases.save, "", record);
      scripts.deactivation += say(phrases.restore, "", record);
    }
    if (is_set) {
      scripts.activation += say(phrases.set, change.values.front(), "");
      continue;
    }
    const bool goes_first = change.kind == VariableChange::Kind::prepend;
    for (const auto& folder :
         goes_first ? Strings(change.values.rbegin(), change.values.rend()) : change.values) {
      scripts.activation +=
          say(phrases.note_if_new, contains(folder, ";") ? '"' + folder + '"' : folder, "");
      scripts.activation += say(goes_first ? phrases.prepend : phrases.append, "", "");
      if (is_shared) {
        const std::string kept = fmt::format("{}_{}", record, ++folders);
        scripts.activation += say(phrases.record, "", kept);
        scripts.deactivation += say(phrases.take_out, "", kept);
      }
    }
  }
  if (contains(scripts.activation, "_PROVISION_NEW")) {
    scripts.activation +=
        shell == WindowsShell::cmd ? "@set \"_PROVISION_NEW=\"\n" : "$env:_PROVISION_NEW = $null\n";
  }
  return scripts;
}

// cmd reads a file in the console's code page, and Windows PowerShell needs a byte order mark to
// read it as UTF-8.
std::string file_of(std::string script, WindowsShell shell) {
  const bool is_ascii = std::ranges::all_of(script, [](unsigned char c) { return c < 0x80U; });
  if (!is_ascii && shell == WindowsShell::cmd) {
    script =
        fmt::format(R"(@for /f "tokens=2 delims=:." %%P in ('{0}') do @set "_PROVISION_PAGE=%%P"
@{0} 65001 >nul
{1}@if defined _PROVISION_PAGE {0} %_PROVISION_PAGE% >nul
@set "_PROVISION_PAGE="
)",
                    R"(%SystemRoot%\System32\chcp.com)", script);
  }
  const std::string text =
      fmt::format("{}{} Written by provision. Change the recipe, not this file.\n{}",
                  !is_ascii && shell == WindowsShell::powershell ? "\xEF\xBB\xBF" : "",
                  (shell == WindowsShell::cmd ? k_cmd : k_powershell).comment, script);
  return replace_all(text, "\n", "\r\n");
}

}  // namespace

std::string activation_file(const VariableChanges& changes, const std::string& owner,
                            WindowsShell shell) {
  return file_of(scripts_of(changes, owner, shell).activation, shell);
}

std::string deactivation_file(const VariableChanges& changes, const std::string& owner,
                              WindowsShell shell) {
  return file_of(scripts_of(changes, owner, shell).deactivation, shell);
}

}  // namespace provision
