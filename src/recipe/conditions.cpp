#include "recipe/conditions.hpp"

#include <fmt/core.h>

namespace provision::recipe {
namespace {

using namespace shapes;

std::string canonical_arch(const std::string& arch) {
  if (arch == "amd64" || arch == "x64" || arch == "x86-64") {
    return "x86_64";
  }
  return arch == "arm64" ? "aarch64" : arch;
}

// Any ID is allowed, but a near miss of a known one would silently match nothing.
void check_os(const std::string& text) {
  const Strings known = split_words(
      "linux windows debian ubuntu centos rocky rhel almalinux fedora linuxmint pop kali amzn ol "
      "sles sled arch alpine alinux");
  const auto hint = did_you_mean(text, known);
  if (!includes(known, to_lower(text)) && hint) {
    throw Error(fmt::format("no system is called '{}'", text), *hint);
  }
}

void check_release(const std::string& text) {
  if (!is_word(text, "._-") || !parse_number(text.substr(0, 1))) {
    throw Error(fmt::format("'{}' is not a release's number", text),
                "give a number such as 22.04, or a list of them; a name goes under `codename`");
  }
}

bool matches(const std::string& fact, const Value& wanted, const Facts& facts) {
  const std::string name = to_lower(wanted.text);
  if (fact == "os") {
    return name == facts.os || name == facts.family;
  }
  if (fact == "release") {
    return name == facts.release || facts.release.starts_with(name + ".");
  }
  if (fact == "codename") {
    return name == to_lower(facts.codename);
  }
  if (fact == "arch") {
    return canonical_arch(name) == facts.arch;
  }
  if (fact == "gpu") {
    return wanted.flag() == (!facts.gpus.empty() || facts.has_driver);
  }
  if (fact == "wsl") {
    return wanted.flag() == facts.wsl;
  }
  return wanted.flag() == (fact == "image" ? facts.image : facts.container);
}

}  // namespace

Shape target_shape() {
  return record({
      key("os", one_or_list(text(check_os)), "An ID of os-release, or a family: linux, windows."),
      key("release", one_or_list(text(check_release, "^[0-9][A-Za-z0-9._-]*$")),
          "The system's release. 9 also takes 9.4."),
      key("arch", one_or_list(text()), "The processor: x86_64 or aarch64."),
  });
}

Shape when_shape() {
  Shape shape = target_shape();
  shape.parts.add({
      key("codename", one_or_list(text()), "The release's name: bookworm."),
      key("wsl", flag(), "Whether this is WSL."),
      key("container", flag(), "Whether this is a container."),
      key("image", flag(), "Whether this is a tree under --root."),
      key("gpu", flag(), "Whether there is an NVIDIA card."),
  });
  shape.definition = "when";
  return shape;
}

const Value* first_mismatch(const Value& conditions, const Facts& facts) {
  for (const auto& condition : conditions.items) {
    if (std::ranges::none_of(condition.each(), [&](const Value& wanted) {
          return matches(condition.key, wanted, facts);
        })) {
      return &condition;
    }
  }
  return nullptr;
}

void require_target(const Value& target, const Facts& facts) {
  const Value* mismatch = first_mismatch(target, facts);
  if (mismatch == nullptr) {
    return;
  }
  Strings wanted;
  for (const auto& condition : target.items) {
    wanted.push_back(join(condition.texts(), " or "));
  }
  throw Error(fmt::format("wrong target: the recipe is for {}, and this {} is {}",
                          join(wanted, " "), facts.image ? "tree" : "machine",
                          join(split_words(fmt::format(
                                   "{} {} {}", facts.os.empty() ? "an unknown system" : facts.os,
                                   facts.release, facts.arch)),
                               " ")),
              "choose a recipe for this system, or preview this one with `plan --fresh`",
              mismatch->position);
}

Facts first_system_of(const std::vector<Value>& targets) {
  const auto first = [&](std::string_view name, const std::string& fallback) {
    for (const auto& target : targets) {
      const Strings texts = target[name].texts();
      if (!texts.empty() && to_lower(texts.front()) != fallback) {
        return to_lower(texts.front());
      }
    }
    return fallback;
  };
  Facts facts{.os = first("os", "linux"), .release = first("release", "")};
  facts.family = facts.os == "windows" ? "windows" : "linux";
  if (facts.os == "linux") {
    facts.os = "debian";
  }
  facts.description = trim(facts.os + " " + facts.release);
  facts.arch = canonical_arch(first("arch", "x86_64"));
  return facts;
}

}  // namespace provision::recipe
