#include "kinds/environment/scripts.hpp"

#include <fmt/core.h>

#include "util/quote.hpp"
#include "util/sha256.hpp"

namespace provision {
namespace {

// In these, {0} is a variable, {1} a quoted value, and {2} a variable that keeps a record.
struct Phrases {
  std::string (*quote)(std::string_view);
  std::string_view set;
  std::string_view prepend;
  std::string_view append;
  std::string_view save;
  std::string_view restore;
  std::string_view note_if_new;
  std::string_view take_out;
};

// An empty entry in a search path means the current folder, so no colon may be left at an end.
constexpr Phrases k_sh{quote_sh,
                       "export {0}={1}\n",
                       R"(case ":${{{0}-}}:" in
  *:{1}:*) ;;
  *) export {0}={1}"${{{0}:+:${0}}}" ;;
esac
)",
                       R"(case ":${{{0}-}}:" in
  *:{1}:*) ;;
  *) export {0}="${{{0}:+${{{0}}}:}}"{1} ;;
esac
)",
                       R"(if [ -z "${{{2}_WAS-}}" ]; then
  export {2}_WAS="x${{{0}+set}}" {2}_OLD="${{{0}-}}"
fi
)",
                       R"(case "${{{2}_WAS-}}" in
  xset) export {0}="${{{2}_OLD-}}" ;;
  x) unset {0} ;;
esac
unset {2}_WAS {2}_OLD
)",
                       R"(case ":${{{0}-}}:" in
  *:{1}:*) ;;
  *) export {2}={1} ;;
esac
)",
                       R"(if [ -n "${{{2}-}}" ]; then
  {0}=":${{{0}-}}:"
  case "${0}" in
    *:"${2}":*) {0}="${{{0}%%:"${2}":*}}:${{{0}#*:"${2}":}}" ;;
  esac
  {0}="${{{0}#:}}"
  export {0}="${{{0}%:}}"
  unset {2}
fi
)"};

constexpr Phrases k_fish{quote_fish,
                         "set -gx {0} {1}\n",
                         R"(if test -z "${0}"
    set -gx {0} {1}
else if not contains -- {1} (string split : -- "${0}")
    set -gx {0} {1}":${0}"
end
)",
                         R"(if test -z "${0}"
    set -gx {0} {1}
else if not contains -- {1} (string split : -- "${0}")
    set -gx {0} "${0}:"{1}
end
)",
                         R"(if test -z "${2}_WAS"
    set -gx {2}_OLD "${0}"
    set -gx {2}_WAS x
    set -q {0}; and set -gx {2}_WAS xset
end
)",
                         R"(if test "${2}_WAS" = xset
    set -gx {0} "${2}_OLD"
else if test "${2}_WAS" = x
    set -e {0}
end
set -e {2}_WAS
set -e {2}_OLD
)",
                         R"(contains -- {1} ${0}; or set -gx {2} {1}
)",
                         R"(if set -q {2}
    set -l index (contains -i -- "${2}" ${0}); and set -e {0}[$index]
    set -e {2}
end
)"};

const Phrases& phrases_of(Syntax syntax) {
  return syntax == Syntax::sh ? k_sh : k_fish;
}

std::string say(std::string_view phrase, const std::string& name, const std::string& value,
                const std::string& record = "") {
  return fmt::format(fmt::runtime(phrase), name, value, record);
}

std::string apply_change(const VariableChange& change, const Phrases& phrases) {
  std::string script;
  for (const auto& value : change.values) {
    const std::string word = phrases.quote(value);
    if (change.kind == VariableChange::Kind::prepend) {
      script.insert(0, say(phrases.prepend, change.name, word));
    } else {
      script += say(change.kind == VariableChange::Kind::set ? phrases.set : phrases.append,
                    change.name, word);
    }
  }
  return script;
}

// conda edits PATH itself, before or after it runs these scripts depending on its version. So a
// folder is taken out of PATH again, where other variables get their old value back.
bool edits_path(const VariableChange& change) {
  return change.name == "PATH" && change.kind != VariableChange::Kind::set;
}

// Calls `say` with `for_folder` for each folder added to PATH, and once with `for_variable` for
// each other variable.
std::string bookkeeping(const VariableChanges& changes, const std::string& owner,
                        const Phrases& phrases, std::string_view for_folder,
                        std::string_view for_variable) {
  std::string script;
  Strings seen;
  size_t folders = 0;
  for (const auto& change : changes) {
    const std::string record = record_of(owner, change.name);
    if (edits_path(change)) {
      for (const auto& folder : change.values) {
        script += say(for_folder, change.name, phrases.quote(folder),
                      fmt::format("{}_{}", record, ++folders));
      }
    } else if (!includes(seen, change.name)) {
      seen.push_back(change.name);
      script += say(for_variable, change.name, "", record);
    }
  }
  return script;
}

}  // namespace

std::string record_of(const std::string& owner, const std::string& name) {
  return fmt::format("_PROVISION_{}_{}", Sha256::of(owner).hex().substr(0, 6), name);
}

std::string startup_script(const VariableChanges& changes, Syntax syntax) {
  std::string script;
  for (const auto& change : changes) {
    script += apply_change(change, phrases_of(syntax));
  }
  return script;
}

std::string activation_script(const VariableChanges& changes, const std::string& owner,
                              Syntax syntax) {
  const Phrases& phrases = phrases_of(syntax);
  return bookkeeping(changes, owner, phrases, phrases.note_if_new, phrases.save) +
         startup_script(changes, syntax);
}

std::string deactivation_script(const VariableChanges& changes, const std::string& owner,
                                Syntax syntax) {
  const Phrases& phrases = phrases_of(syntax);
  // fish's `set -e` fails for what is not set, and a failing script looks like a failed command.
  return bookkeeping(changes, owner, phrases, phrases.take_out, phrases.restore) +
         (syntax == Syntax::fish ? "true\n" : "");
}

}  // namespace provision
