#include "image/goals.hpp"

#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/files/file_planner.hpp"
#include "fetch/url.hpp"
#include "host/system.hpp"
#include "kinds/kernel_module/module_goals.hpp"
#include "util/redact.hpp"

namespace provision::image {
namespace {

void describe(Step& outline, const std::string& name, const Machine& machine) {
  outline.id = "image:" + name;
  outline.kind = "image";
  outline.resources = {outline.id};
  outline.user = machine.self;
}

class ArchiveLists final : public Goal {
 public:
  explicit ArchiveLists(std::vector<Download> archives) : m_archives(std::move(archives)) {}

  void plan(Step& step, Context& context) const override {
    FilePlanner planner(step, context);
    const ProjectedView files = context.files(step.user);
    for (const auto& archive : m_archives) {
      const Path path = files.resolve(index_in_image(archive.sha256));
      planner.name(path);
      if (files.inspect(path).exists()) {
        continue;
      }
      step.found(Action::create, fetch::display_name(archive.url) + " has none");
      const bool is_coming = std::ranges::any_of(context.earlier, [&](const Step& each) {
        return std::ranges::count(each.downloads, archive.sha256, &Download::sha256) > 0;
      });
      if (!is_coming && !context.state.archive_index(archive.sha256)) {
        context.require_download(step, archive);
      }
      planner.make_folders(path.parent());
      planner.touch(path);
      planner.project(path, {{FileType::regular, k_file_mode}});
      step.operations.emplace_back(RecordArchive{path, archive});
    }
  }

 private:
  std::vector<Download> m_archives;
};

class SigningKeys final : public Goal {
 public:
  explicit SigningKeys(std::vector<Path> keys) : m_keys(std::move(keys)) {}

  void plan(Step& step, Context& context) const override {
    FilePlanner planner(step, context);
    planner.show_no_diffs();
    for (const auto& key : m_keys) {
      planner.want(RemovePath{key});
    }
  }

 private:
  std::vector<Path> m_keys;
};

// The unit runs through env, since SELinux lets systemd itself start only what it knows. Old
// releases of systemd have no StateDirectory. ExecStartPost runs only after a success, so each boot
// checks again until one has passed.
std::string unit_text(const Path& program, const Path& list, const std::string& recipe) {
  return fmt::format(
      "{0}[Unit]\n"
      "Description=Verify {1} at the first boot\n"
      "After=systemd-modules-load.service nvidia-persistenced.service "
      "nvidia-fabricmanager.service\n"
      "ConditionPathExists=!/var/lib/provision/first-boot/{1}.passed\n\n"
      "[Service]\n"
      "Type=oneshot\n"
      "ExecStartPre=/bin/mkdir -p /var/lib/provision/first-boot\n"
      "ExecStart=/usr/bin/env {2} verify {3} --out /var/lib/provision/first-boot/{1}.json\n"
      "ExecStartPost=/bin/touch /var/lib/provision/first-boot/{1}.passed\n"
      "StandardOutput=journal+console\n\n"
      "[Install]\n"
      "WantedBy=multi-user.target\n",
      k_written_by, recipe, program.str(), list.str());
}

// systemd allows only a few sorts of character in a unit's name.
std::string plain_name(std::string name) {
  std::ranges::replace_if(
      name,
      [](char each) {
        return !is_word({&each, 1}, "._-");
      },
      '_');
  return name;
}

}  // namespace

std::vector<Mirror> take_logins(std::vector<Resource>& resources, const Network& network) {
  std::vector<Mirror> mirrors;
  for (auto& resource : resources) {
    Value url = resource.keys["url"];
    const std::string whole = url.text;
    url.text = without_login(whole);
    if (resource.kind == "repository" && url.text != whole) {
      // A --mirror may name the address with or without the login, and is never sent that login.
      const std::string other = network.mirrored(url.text);
      mirrors.push_back({url.text, other != url.text ? other : network.mirrored(whole)});
      resource.keys.set("url", url);
    }
  }
  return mirrors;
}

std::unique_ptr<Goal> archive_lists(const Goals& goals, const Machine& machine) {
  std::vector<Download> archives;
  for (const auto& goal : goals) {
    append(archives, goal->wants().archives);
  }
  if (archives.empty()) {
    return nullptr;
  }
  auto goal = std::make_unique<ArchiveLists>(archives);
  describe(goal->outline, "archives", machine);
  goal->outline.title = "lists of the archives' files";
  goal->outline.reason = "so that `check` works once the image runs";
  return goal;
}

std::unique_ptr<Goal> signing_keys(const Goals& goals, const Machine& machine) {
  std::vector<Path> keys = generated_signing_keys();
  std::erase_if(keys, [&](const Path& key) {
    return !machine.files(machine.self).inspect(key).exists() ||
           std::ranges::any_of(goals,
                               [&](const auto& goal) { return includes(goal->places, key); });
  });
  const auto builds_module = [](const auto& goal) { return includes(goal->needs, k_kernels); };
  if (keys.empty() || std::ranges::none_of(goals, builds_module)) {
    return nullptr;
  }
  auto goal = std::make_unique<SigningKeys>(keys);
  describe(goal->outline, "signing-keys", machine);
  goal->outline.title = "private keys that sign kernel modules";
  goal->outline.reason = "every machine that is made from the image would share them";
  return goal;
}

std::unique_ptr<Goal> first_boot(Checklist list, bool keeps_list, const Machine& machine) {
  const std::string name = plain_name(list.recipe);
  const Path program = k_image_folder / "provision";
  const Path list_file = k_image_folder / "checklists" / (name + ".json");
  const Path unit = Path("/etc/systemd/system") / ("provision-first-boot-" + name + ".service");
  auto goal = std::make_unique<FileGoal>("the check at the first boot", machine.self);
  describe(goal->outline, "first-boot", machine);
  goal->outline.reason = "an image cannot be verified while it is built";

  std::erase_if(list.commands, [&](const Checklist::Command& command) {
    const std::string line = join(command.run, " ");
    const bool is_secret = holds_secret(line);
    if (is_secret) {
      goal->outline.notes.push_back(
          fmt::format("leaves out the check '{}', which holds a secret", command.id));
    }
    return is_secret;
  });
  std::string text = write_checklist(list);
  // A list that cannot be read is replaced.
  best_effort([&] {
    const std::string old = machine.files(machine.self).read(list_file).value_or("");
    text = keeps_list && read_checklist(list_file.str(), old).basis == list.basis ? old : text;
  });
  if (host::needs_system_libraries()) {
    goal->outline.notes.emplace_back(k_needs_libraries);
  }
  const Path own = host::own_executable();
  goal->add(
      WriteFile{program, Download{fetch::file_url(own), host::Files().hash(own)}, {Mode{0755}}});
  goal->add(WriteFile{list_file, text});
  goal->add(WriteFile{unit, unit_text(program, list_file, name)});
  goal->add(MakeLink{unit.parent() / "multi-user.target.wants" / unit.name(), unit.str()});
  return goal;
}

}  // namespace provision::image
