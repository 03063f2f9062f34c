#include "engine/files/archive_goal.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/files/file_planner.hpp"
#include "engine/files/privacy.hpp"
#include "fetch/unpack.hpp"
#include "fetch/url.hpp"

namespace provision {
namespace {

using fetch::Difference;

class ArchiveGoal final : public Goal {
 public:
  explicit ArchiveGoal(Unpack unpack) : m_unpack(std::move(unpack)) {}

  void hand_over(const Path& path) override { m_unpack.layout.handed_over.push_back(path); }

  void add_wants(Wants& wants) const override {
    wants.files.push_back(m_unpack.archive);
    if (!absent) {
      wants.archives.push_back(m_unpack.archive);
    }
  }

  void plan(Step& step, Context& context) const override {
    const Path& destination = m_unpack.layout.destination;
    const ProjectedView files = context.files(step.user);
    const bool is_new = files.list(destination).empty();
    if (absent && is_new) {
      return;
    }
    // A dry run fetches an archive only if it might overwrite something.
    const auto index = index_of(context, !is_new && context.depth == Depth::solve);
    if (!index) {
      const std::string place = context.machine.shown(destination);
      step.found(is_new ? Action::create : Action::change,
                 is_new ? "nothing is unpacked in " + place + " yet"
                        : place + " cannot be compared: there is no record of the archive");
      add_unpack(step, context);
      step.sizes_known = false;
      context.named.folders.push_back(files.resolve(destination));
      context.projection.unknown.push_back({files.resolve(destination), cause_of(step)});
    } else if (absent) {
      plan_removal(step, context, fetch::place(*index, m_unpack.layout));
    } else {
      const ArchiveGoal goal(as_unpacked(*index, files));
      goal.plan_differences(step, context, fetch::place(*index, goal.m_unpack.layout));
    }
  }

 private:
  // Once the file at a file: address is gone, only its unpacked files show that it was private.
  [[nodiscard]] Unpack as_unpacked(const ArchiveIndex& index, const host::FileView& files) const {
    Unpack unpack = m_unpack;
    const auto source = fetch::local_path_of(unpack.archive.url);
    if (!source || unpack.layout.mode || host::Files().follow(*source).exists()) {
      return unpack;
    }
    for (const auto& [path, entry] : fetch::place(index, unpack.layout)) {
      const FileState state = files.inspect(path);
      if (state.type == FileType::regular && entry.mode.is_public()) {
        if (state.mode.is_public()) {
          return m_unpack;
        }
        unpack.layout.is_private = true;
      }
    }
    return unpack;
  }

  std::optional<ArchiveIndex> index_of(const Context& context, bool may_fetch) const {
    if (context.depth == Depth::preview) {
      return std::nullopt;
    }
    if (auto recorded = context.state.archive_index(m_unpack.archive.sha256)) {
      return recorded;
    }
    auto file = context.at_hand(m_unpack.archive);
    if (!file && may_fetch) {
      file = context.obtain(m_unpack.archive);
    }
    return file ? std::optional(context.downloader.cache().index_of(m_unpack.archive.sha256, *file))
                : std::nullopt;
  }

  void add_unpack(Step& step, Context& context) const {
    const Path destination = context.files(step.user).resolve(m_unpack.layout.destination);
    FilePlanner planner(step, context);
    const FileState state = context.files(step.user).inspect(destination);
    if (state.exists() && state.type != FileType::directory) {
      throw Error(context.machine.shown(m_unpack.layout.destination) + " is not a folder",
                  "move it out of the way, or unpack somewhere else");
    }
    planner.make_folders(destination.parent());
    context.require_access(step, destination);
    context.require_download(step, m_unpack.archive);
    step.open_because = context.projection.doubt_at(destination);
    planner.permissions_of(m_unpack.attributes);
    step.operations.emplace_back(m_unpack);
    if (m_unpack.layout.is_private) {
      step.notes.emplace_back("its files are private, since not everyone may read its source");
    }
    if (!state.exists()) {
      planner.project(destination,
                      {{FileType::directory, k_folder_mode, step.user.uid, step.user.gid}});
    }
  }

  void plan_differences(Step& step, Context& context,
                        const std::vector<fetch::PlacedEntry>& entries) const {
    FilePlanner planner(step, context);
    const Permissions owner = planner.permissions_of(m_unpack.attributes);
    const auto differences =
        fetch::compare(entries, m_unpack.layout, owner, context.files(step.user));
    const ProjectedView view = context.files(step.user);
    for (const auto& each : entries) {
      if (each.entry.type == FileType::directory ||
          includes(m_unpack.layout.handed_over, each.path)) {
        context.named.paths.insert(view.locate(each.path));
      } else {
        planner.name(view.locate(each.path));
      }
    }
    for (const auto& each : differences) {
      planner.require_uncontested(view.locate(each.placed.path));
    }
    if (differences.empty()) {
      return;
    }
    const auto is_file = [](const fetch::PlacedEntry& each) {
      return each.entry.type != FileType::directory;
    };
    const auto missing = std::ranges::count_if(differences, [&](const Difference& each) {
      return each.kind == Difference::Kind::missing && is_file(each.placed);
    });
    const bool is_new = missing == std::ranges::count_if(entries, is_file);
    if (is_new) {
      step.found(Action::create, fmt::format("{} does not hold the archive's {}",
                                             context.machine.shown(m_unpack.layout.destination),
                                             missing == 1 ? "file" : count_of(missing, "file")));
    }
    add_unpack(step, context);
    for (const auto& [placed, kind] : differences) {
      const std::string name = context.machine.shown(placed.path);
      if (kind == Difference::Kind::permissions) {
        step.found(Action::change, name + " has another mode or owner");
        continue;
      }
      if (kind == Difference::Kind::content) {
        step.found(Action::change, name + " differs from the archive");
        const ProjectedView files = context.files(step.user);
        step.notes.push_back(fmt::format("replaces {}{}", name,
                                         files.inspect(placed.path).is_hard_linked()
                                             ? ", and splits it from its hard links"
                                             : ""));
        step.relies_on.push_back({files.locate(placed.path), digest_of(files, placed.path)});
      } else if (!is_new) {
        step.found(Action::change, name + " is missing");
      }
      const ArchiveEntry& entry = placed.entry;
      step.disk_bytes += entry.size;
      planner.project(placed.path,
                      {{entry.type, m_unpack.layout.mode.value_or(entry.mode),
                        owner.uid.value_or(step.user.uid), owner.gid.value_or(step.user.gid),
                        entry.size, entry.modified, entry.link_target},
                       std::nullopt,
                       entry.sha256});
    }
    // What they hold is not known without unpacking them.
    for (const auto& path : m_unpack.layout.handed_over) {
      if (std::ranges::find(entries, path, &fetch::PlacedEntry::path) != entries.end() &&
          !context.files(step.user).inspect(path).exists()) {
        context.projection.unknown.push_back(
            {context.files(step.user).locate(path), cause_of(step)});
      }
    }
  }

  void plan_removal(Step& step, Context& context, std::vector<fetch::PlacedEntry> entries) const {
    const ProjectedView files = context.files(step.user);
    // This refuses links that lead out of the destination.
    fetch::compare(entries, m_unpack.layout, {}, files);
    FilePlanner planner(step, context);
    planner.show_no_diffs();
    std::ranges::reverse(entries);
    for (const auto& each : entries) {
      const FileType type = files.inspect(each.path).type;
      const bool is_folder = each.entry.type == FileType::directory;
      if (type != FileType::missing && is_folder == (type == FileType::directory) &&
          each.path != m_unpack.layout.destination &&
          !includes(m_unpack.layout.handed_over, each.path)) {
        planner.want(RemovePath{
            each.path, is_folder ? RemovePath::Extent::empty_folder : RemovePath::Extent::file});
      }
    }
    step.notes.clear();
  }

  Unpack m_unpack;
};

}  // namespace

std::unique_ptr<Goal> archive_goal(Unpack unpack, const User& user, const Machine& machine) {
  const Path destination = unpack.layout.destination;
  const std::string name = fetch::display_name(unpack.archive.url);
  auto goal = std::make_unique<ArchiveGoal>(std::move(unpack));
  goal->outline.title = fmt::format("archive {} in {}", name, machine.shown(destination));
  goal->outline.user = user;
  goal->places = {destination};
  goal->folder = destination;
  goal->fills_folder = true;
  return goal;
}

}  // namespace provision
