#include <fmt/core.h>

#include "fetch/url.hpp"
#include "resources/command.hpp"
#include "resources/keys.hpp"

namespace provision::resources {
namespace {

using namespace recipe::shapes;

std::vector<int> codes_of(const Value& list) {
  std::vector<int> codes;
  for (const auto& item : list.each()) {
    const auto code = parse_number(item.text);
    if (!code || *code > INT32_MAX) {
      throw Error(item.text + " cannot be an exit code", "see the vendor's list", item.position);
    }
    codes.push_back(static_cast<int>(*code));
  }
  return codes;
}

// Some installers insist on their name's ending, so it is kept where it is plain.
std::string file_name_of(const Download& download) {
  const std::string name = fetch::display_name(download.url);
  return is_word(name, "._-+") && !name.starts_with('.') ? name : "installer";
}

Goals installer_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  const Download file = download_of(resource, "source");
  const Installer installer{
      file, file_name_of(file),
      keys.has("success_codes") ? codes_of(keys["success_codes"]) : std::vector{0},
      codes_of(keys["reboot_codes"])};
  RunCommand run{.command = {{fmt::format("{}/{}", k_scratch, installer.name)}},
                 .installer = installer};
  for (const auto& argument : keys["args"].texts()) {
    run.command.arguments.push_back(with_home(argument, setting.machine));
  }
  auto goal = command_goal(run, "installer " + keys["id"].text_or(installer.name), resource,
                           setting.machine);
  goal->may_ask_for_reboot = !installer.reboot_codes.empty();
  return only(std::move(goal));
}

}  // namespace

Kind installer_kind() {
  return {"installer",
          "A vendor's installer, checked against its hash and run unattended.",
          record(
              {
                  key("url", url_shape(), "An address to download; needs sha256."),
                  key("source", text(), "A file beside the recipe."),
                  key("sha256", sha256_shape(), "The installer's hash."),
                  key("args", list(any_text()), "Its arguments. No shell is involved."),
                  required("creates", text(),
                           "A path that it makes. While that exists, it is not run."),
                  key("success_codes", one_or_list(number()), "Exit codes of success. Default: 0."),
                  key("reboot_codes", one_or_list(number()), "Exit codes that ask for a reboot."),
                  key("timeout", number(), "Its time limit in seconds. Default: 3600."),
                  key("as", choice({"user", "root"}), "Who runs it: the target user, or root."),
              },
              {one_of({"url", "source"}), apart({"url", "source"}), needs("url", "sha256")}),
          {"creates"},
          installer_goals,
          false};
}

}  // namespace provision::resources
