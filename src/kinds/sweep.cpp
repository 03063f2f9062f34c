#include "kinds/sweep.hpp"

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "engine/keys.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

bool has_glob(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

// As in a shell, a hidden name is matched only by a pattern that starts with a dot.
bool matches(const std::string& pattern, const std::string& name) {
  return (pattern.starts_with('.') || !name.starts_with('.')) && matches_glob(pattern, name);
}

class SweepGoal final : public Goal {
 public:
  SweepGoal(Path pattern, FileType type, std::vector<Path> kept)
      : m_pattern(std::move(pattern)), m_type(type), m_kept(std::move(kept)) {}

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    const Path parent = m_pattern.parent();
    const std::vector<Path> spared = spared_paths(files);
    FilePlanner planner(step, context);
    for (const auto& name : files.list(parent)) {
      const Path path = parent / name;
      if (!matches(m_pattern.name(), name) || files.inspect(path).type != m_type) {
        continue;
      }
      if (std::ranges::none_of(spared, [&](const Path& kept) {
            return kept.is_within(path) || kept.is_within(files.locate(path));
          })) {
        planner.want(RemovePath{
            path, m_type == FileType::link ? RemovePath::Extent::link : RemovePath::Extent::tree});
      }
    }
  }

 private:
  // Returns the kept paths, and those that their links lead to.
  [[nodiscard]] std::vector<Path> spared_paths(const ProjectedView& files) const {
    std::vector<Path> spared;
    for (const auto& kept : m_kept) {
      for (const auto& name :
           has_glob(kept.name()) ? files.list(kept.parent()) : Strings{kept.name()}) {
        if (matches(kept.name(), name)) {
          spared.push_back(kept.parent() / name);
          follow_links(files, spared);
        }
      }
    }
    return spared;
  }

  // Follows the last path and adds each link on the way, since removing any would break the chain.
  static void follow_links(const ProjectedView& files, std::vector<Path>& paths) {
    for (Path path = paths.back();;) {
      const Path located = files.locate(path);
      const FileState state = files.inspect(located);
      paths.push_back(located);
      path = located.parent() / state.link_target;
      if (state.type != FileType::link || includes(paths, path)) {
        return;
      }
      paths.push_back(path);
    }
  }

  Path m_pattern;
  FileType m_type;
  std::vector<Path> m_kept;
};

void require_narrow(const Path& pattern, const Machine& machine, const Position& position) {
  const Path parent = pattern.parent();
  if (has_glob(parent.str())) {
    throw Error("a glob can be only in the last part of a path", "name the folder above it in full",
                position);
  }
  const bool takes_all = pattern.name().find_first_not_of("*?.") == std::string::npos;
  bool too_much = takes_all && parent.parts().size() <= 1;
  if (machine.user) {
    too_much = too_much || (takes_all && parent == machine.user->home);
    for (Path path = machine.user->home; !path.is_root(); path = path.parent()) {
      too_much = too_much || (path.parent() == parent && matches(pattern.name(), path.name()));
    }
  }
  if (too_much) {
    throw Error(fmt::format("{} is too much to remove", pattern.str()),
                "narrow the glob; a variable in the path may be empty", position);
  }
}

}  // namespace

recipe::Shape keep_key() {
  return key("keep", one_or_list(text()), "With `state: absent` and a glob: paths that stay.");
}

bool is_sweep(const Resource& resource) {
  const bool sweeps = resource.is_absent() && has_glob(resource.keys["path"].text);
  if (!sweeps && resource.keys.has("keep")) {
    throw Error("`keep` goes with `state: absent` and a glob in `path`", "give both, or drop it",
                resource.keys["keep"].key_position);
  }
  return sweeps;
}

Goals sweep_goals(const Path& pattern, FileType type, const Resource& resource,
                  const Setting& setting) {
  const Machine& machine = setting.machine;
  require_narrow(pattern, machine, resource.keys["path"].position);
  std::vector<Path> kept;
  std::ranges::copy_if(setting.places, std::back_inserter(kept),
                       [&](const Path& place) { return place.is_within(pattern.parent()); });
  for (const auto& item : resource.keys["keep"].each()) {
    // A relative name starts beside the matches: one in the recipe's folder would keep nothing.
    const bool beside =
        !item.text.starts_with('/') && !item.text.starts_with('~') && !item.text.starts_with('$');
    kept.push_back(beside ? pattern.parent() / item.text : path_of(item, resource, machine));
    if (has_glob(kept.back().parent().str())) {
      throw Error("a glob can be only in the last part of a path",
                  "name the folder above it in full", item.position);
    }
  }
  auto goal = std::make_unique<SweepGoal>(pattern, type, kept);
  goal->outline.title = resource.kind + " " + machine.shown(pattern);
  goal->outline.user = machine.actor_for(pattern);
  goal->places = {pattern};
  return only(std::move(goal));
}

}  // namespace provision
