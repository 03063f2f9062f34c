#include <fmt/core.h>

#include "engine/commands.hpp"
#include "kinds/kernel_module/module_goals.hpp"

namespace provision {
namespace {

// The code is no secret: it only shows that whoever is at the console has read the plan.
std::string console_code(const host::Probe& probe) {
  const std::string hex = Sha256::of("enrolment " + probe.text("/etc/machine-id")).hex();
  return fmt::format("{:08}", parse_number(hex.substr(0, 6), 16).value_or(0));
}

Strings console_screen(const std::string& code) {
  return {"someone must be at the console, or its remote screen, during the next boot",
          "a blue screen waits briefly: press a key, then choose Enroll MOK, Continue and Yes",
          fmt::format("type {} when it asks, then choose Reboot", code),
          "if the screen is missed, the module cannot load; apply again to repeat the request"};
}

// shim's lists hold each certificate as it is in its file.
bool is_in_shim_list(const host::Probe& probe, const std::string& list,
                     const std::string& certificate) {
  constexpr std::string_view k_shim = "605dab50-e046-4300-abb6-3dd810dd8b23";
  const std::string value =
      probe.start(fmt::format("/sys/firmware/efi/efivars/{}-{}", list, k_shim), SIZE_MAX) +
      probe.start("/sys/firmware/efi/mok-variables/" + list, SIZE_MAX);
  return !certificate.empty() && contains(value, certificate);
}

// DKMS has no command that prints its settings. They are shell assignments, and the last one wins.
std::map<std::string, std::string> dkms_settings(const host::FileView& files) {
  const host::Probe probe(files);
  std::string text = probe.text("/etc/dkms/framework.conf");
  for (const auto& name : files.list(Path("/etc/dkms/framework.conf.d"))) {
    text += name.ends_with(".conf") ? "\n" + probe.text("/etc/dkms/framework.conf.d/" + name) : "";
  }
  std::map<std::string, std::string> settings;
  for (const auto& line : split_lines(text)) {
    const std::string bare =
        replace_all(replace_all(line.substr(0, line.find('#')), "\"", ""), "'", "");
    const Strings parts = split(trim(bare), '=');
    if (parts.size() == 2 && !parts[1].empty()) {
      settings[parts[0]] = parts[1];
    }
  }
  return settings;
}

class EnrolledKeyGoal final : public Goal {
 public:
  explicit EnrolledKeyGoal(std::string module) : m_module(std::move(module)) { looks_again = true; }

  void plan(Step& step, Context& context) const override {
    const Facts& facts = context.machine.facts;
    if (!facts.secure_boot || facts.wsl || facts.container) {
      return;
    }
    const host::Probe probe(context.machine.files(step.user));
    const Path path = dkms_key(facts, context.machine.files(step.user));
    const std::string certificate = probe.start(path.str(), SIZE_MAX);
    const std::string code = console_code(probe);
    if (is_enrolled(probe, certificate)) {
      return;
    }
    if (is_in_shim_list(probe, "MokNew", certificate)) {
      context.warnings.push_back("DKMS's key awaits enrolment: " +
                                 join(console_screen(code), "; "));
      return;
    }
    step.open_because = context.projection.doubt_at(path);
    if (certificate.empty() && step.is_exact() && context.depth == Depth::solve) {
      throw Error(fmt::format("DKMS has no key at {}, so {} is not signed", path.str(), m_module),
                  "install DKMS 3 (on Ubuntu, shim-signed) and build the module again, use the "
                  "distribution's signed modules, or turn Secure Boot off");
    }
    step.found(Action::run, "Secure Boot does not know the key " + path.str());
    append(step.notes, console_screen(code));
    // mokutil takes the code only as answers to its two questions.
    add_command(step, {"sh", "-c", R"(printf '%s\n' "$1" "$1" | mokutil --import "$2")", "sh", code,
                       path.str()});
    step.needs_reboot = true;
  }

 private:
  std::string m_module;
};

}  // namespace

bool is_enrolled(const host::Probe& probe, const std::string& certificate) {
  const std::string db =
      probe.start("/sys/firmware/efi/efivars/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f", SIZE_MAX);
  return is_in_shim_list(probe, "MokListRT", certificate) ||
         (!certificate.empty() && contains(db, certificate));
}

Path dkms_key(const Facts& facts, const host::FileView& files) {
  const auto settings = dkms_settings(files);
  if (!facts.dkms_certificate.empty() && !settings.contains("mok_signing_key") &&
      !settings.contains("mok_certificate")) {
    return Path(facts.dkms_certificate);
  }
  const auto own = settings.find("mok_certificate");
  if (own == settings.end()) {
    return Path("/var/lib/dkms/mok.pub");
  }
  const std::string& kernel = facts.boot_kernel.empty() ? facts.kernel : facts.boot_kernel;
  return Path() /
         replace_all(replace_all(own->second, "${kernelver}", kernel), "$kernelver", kernel);
}

std::unique_ptr<Goal> enrolled_key_goal(const std::string& module) {
  return std::make_unique<EnrolledKeyGoal>(module);
}

}  // namespace provision
