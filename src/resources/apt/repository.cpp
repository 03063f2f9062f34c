#include <fmt/core.h>

#include "fetch/openpgp.hpp"
#include "fetch/url.hpp"
#include "resources/apt/package.hpp"
#include "resources/files/file_goal.hpp"
#include "resources/files/file_planner.hpp"
#include "resources/keys.hpp"

namespace provision::resources {
namespace {

using namespace recipe::shapes;
using fetch::Fingerprint;

struct SigningKey {
  std::string url;
  Fingerprint fingerprint;
  Path keyring;
  Position position;
};

bool holds_only(const std::string& keyring, const Fingerprint& fingerprint) {
  try {
    const auto keys = fetch::read_public_keys(keyring);
    return keys.size() == 1 && keys[0].fingerprint == fingerprint && keys[0].packets == keyring;
  } catch (const Error&) {
    return false;
  }
}

std::string fetch_key(const SigningKey& key, const fetch::Downloader& downloader) {
  constexpr size_t k_largest_key = size_t{4} << 20U;
  Problem problem{fmt::format("the key at {} has the wrong fingerprint", key.url),
                  "check the fingerprint with the repository's owner; nothing was installed",
                  key.position,
                  {"expected " + key.fingerprint.hex()}};
  for (const auto& found : fetch::read_public_keys(downloader.read(key.url, k_largest_key))) {
    if (found.fingerprint == key.fingerprint) {
      return found.packets;
    }
    problem.details.push_back("received " + found.fingerprint.hex());
  }
  throw Error(problem);
}

class RepositoryGoal final : public FileGoal {
 public:
  using FileGoal::FileGoal;

  std::optional<SigningKey> key;
  bool refresh = false;

  void plan(Step& step, Context& context) const override {
    require_apt(context.machine);
    if (key) {
      plan_key(*key, step, context);
    }
    FileGoal::plan(step, context);
    if (refresh && step.changes()) {
      const Strings update{"apt-get", "update"};
      step.commands.push_back(update);
      step.operations.emplace_back(RunCommand{{update}, {}, true});
    }
  }

 private:
  static void plan_key(const SigningKey& wanted, Step& step, Context& context) {
    std::string keyring = context.files(step.user).read(wanted.keyring).value_or("");
    if (!holds_only(keyring, wanted.fingerprint)) {
      // Short of solving, the plan cannot be applied, and only has to differ from what is there.
      keyring =
          context.depth == Depth::solve ? fetch_key(wanted, context.downloader) : keyring + "?";
      step.notes.push_back(fmt::format("trusts the key {} from {}, for this source alone",
                                       wanted.fingerprint.hex(), wanted.url));
    }
    FilePlanner(step, context).want(WriteFile{wanted.keyring, keyring, {k_file_mode}});
    step.diffs.clear();
  }
};

Strings sorted(Strings words) {
  std::ranges::sort(words);
  return words;
}

std::string source_line(const Value& keys, const Path& keyring) {
  const std::string suite = keys["suite"].text_or("/");
  if (suite.ends_with('/') == keys.has("components")) {
    throw Error(suite.ends_with('/') ? "a flat repository has no components"
                                     : "a suite needs its `components`",
                "give `suite` and `components`, or neither for a flat repository");
  }
  Strings words{"deb"};
  words.push_back(fmt::format("[{}signed-by={}]",
                              keys.has("architectures")
                                  ? "arch=" + join(sorted(keys["architectures"].texts()), ",") + " "
                                  : "",
                              keyring.str()));
  append(words, {keys["url"].text, suite});
  append(words, sorted(keys["components"].texts()));
  return std::string(k_written_by) + join(words, " ") + "\n";
}

std::string pin_of(const Value& keys) {
  const Value& pin = keys["pin"];
  return fmt::format("{}Package: {}\nPin: {}\nPin-Priority: {}\n", k_written_by,
                     pin.has("packages") ? join(pin["packages"].texts(), " ") : "*",
                     pin.has("release") ? "release " + pin["release"].text
                                        : "origin \"" + fetch::host_of(keys["url"].text) + "\"",
                     pin["priority"].text_or(pin.text));
}

Goals repository_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  const std::string& name = keys["name"].text;
  const Path keyring = Path("/etc/apt/keyrings") / (name + ".gpg");
  const Path list = Path("/etc/apt/sources.list.d") / (name + ".list");
  const Path pin = Path("/etc/apt/preferences.d") / (name + ".pref");
  auto goal = std::make_unique<RepositoryGoal>("repository " + name, setting.machine.self);
  goal->refresh = keys["refresh"].flag() == true;
  if (resource.is_absent()) {
    for (const auto& path : {list, pin, keyring}) {
      goal->add(RemovePath{path});
    }
    return only(std::move(goal));
  }

  const Value& key = keys["key"];
  goal->key = {key.has("url") ? key["url"].text : fetch::file_url(source_of(key["file"], resource)),
               Fingerprint::parse(key["fingerprint"].text), keyring, key["fingerprint"].position};
  goal->claims.push_back(file_claim(keyring));
  goal->add(WriteFile{list, source_line(keys, keyring), attributes_of(keys)});
  if (keys.has("pin")) {
    goal->add(WriteFile{pin, pin_of(keys)});
  } else if (setting.machine.files(setting.machine.self)
                 .read(pin)
                 .value_or("")
                 .starts_with(k_written_by)) {
    goal->add(RemovePath{pin});
  }
  return only(std::move(goal));
}

void check_source_url(const std::string& url) {
  fetch::require_url(url);
  if (url.find_first_of(" \t\n#[]") != std::string::npos && !contains(url, "://[")) {
    throw Error("apt cannot read this address",
                "write blanks, # and brackets as %20, %23, %5B and %5D");
  }
}

void check_priority(const std::string& text) {
  const auto size = parse_number(text.substr(text.starts_with('-') ? 1 : 0));
  if (size.value_or(0) == 0 || *size > INT16_MAX) {
    throw Error(fmt::format("'{}' is not a pin's priority", text),
                "give a whole number other than 0, such as 600");
  }
}

void check_one_line(const std::string& text) {
  if (printable(text) != text) {
    throw Error("this must be one line of plain text",
                "remove the line break or control character");
  }
}

}  // namespace

Kind repository_kind() {
  const recipe::Shape priority = text(check_priority, "^-?[0-9]+$");
  const recipe::Shape signing_key =
      record({key("url", url_shape(), "Where the key is, armoured or binary."),
              key("file", text(), "A key beside the recipe."),
              required("fingerprint",
                       text([](const std::string& hex) { Fingerprint::parse(hex); },
                            "^ *(0[xX])?([0-9a-fA-F] *){40,64}$"),
                       "The key's whole fingerprint.")},
             {one_of({"url", "file"}), apart({"url", "file"})});
  const recipe::Shape pin = record({
      required("priority", priority, "apt's priority for what it matches."),
      key("packages", one_or_list(text(check_one_line)), "Names or globs. Default: all."),
      key("release", text(check_one_line),
          "Fields of the Release file to match, in place of the host."),
  });
  const recipe::Shape suite = text([](const std::string& name) {
    if (!is_word(name, "./_+~-")) {
      throw Error(fmt::format("'{}' cannot be a suite", name), "give one word, such as bookworm");
    }
  });
  return {"repository",
          "An apt source, and the one key that may sign it.",
          record(
              {
                  required("name", word("a repository's name", "._-"), "Names its files."),
                  key("url", text(check_source_url, url_shape().pattern), "Its address."),
                  key("suite", suite, "Its suite. Without one, it is flat."),
                  key("components", one_or_list(word("a component", "./_-")), "Its components."),
                  key("architectures", one_or_list(word("an architecture", "-")), "Those to read."),
                  key("key", signing_key, "The key that signs it."),
                  key("pin", either({priority, pin}), "Its priority for apt."),
                  key("mode", mode_shape(), "The mode of the source list."),
                  key("refresh", flag(), "Runs apt-get update when it changes."),
              },
              {if_present_one_of({"url"}), needs("url", "key")}),
          {"name"},
          repository_goals};
}

}  // namespace provision::resources
