#include "engine/files/file_goal.hpp"

#include "util/windows_names.hpp"
#include "engine/files/file_planner.hpp"
#include "packages/dnf/tool.hpp"

namespace provision {
namespace {

void note_place(Goal& goal, const Path& path) {
  goal.places.push_back(path);
  if (path.is_within(Path("/etc/apt")) || is_read_by_rpm(path)) {
    add_once(goal.provides, k_package_sources);
  } else if (path.parent().str().ends_with("/systemd/system")) {
    goal.provides.push_back("unit " + path.name());
  }
}

class BlockGoal final : public Goal {
 public:
  BlockGoal(Path path, BlockEdits edits, Strings validate, std::optional<Mode> mode)
      : m_path(std::move(path)),
        m_edits(std::move(edits)),
        m_validate(std::move(validate)),
        m_mode(mode) {}

  void absorb(const Goal& other) override {
    const auto& more = dynamic_cast<const BlockGoal&>(other);
    if (!m_validate.empty() && !more.m_validate.empty() && m_validate != more.m_validate) {
      throw Error("blocks of one file have different `validate` commands",
                  "they make one write; give one command", other.outline.position);
    }
    if (m_mode && more.m_mode && m_mode != more.m_mode) {
      throw Error("blocks of one file give it different modes", "give one `mode`",
                  other.outline.position);
    }
    m_mode = m_mode ? m_mode : more.m_mode;
    m_validate = m_validate.empty() ? more.m_validate : m_validate;
    append(m_edits.blocks, more.m_edits.blocks);
    m_edits.create = m_edits.create && more.m_edits.create;
    outline.kind = outline.kind == other.outline.kind ? outline.kind : "block";
  }

  void plan(Step& step, Context& context) const override {
    FilePlanner(step, context).want(WriteFile{m_path, m_edits, {m_mode}, m_validate});
  }

 private:
  Path m_path;
  BlockEdits m_edits;
  Strings m_validate;
  std::optional<Mode> m_mode;
};

}  // namespace

FileGoal::FileGoal(std::string title, const User& user) {
  outline.title = std::move(title);
  outline.user = user;
}

void FileGoal::add(WantedFile desired) {
  const Path path = std::visit([](const auto& each) { return each.path; }, desired);
  note_place(*this, path);
  if (std::holds_alternative<RemovePath>(desired) && path.is_within(Path("/etc/apt/sources.list.d"))) {
    provides.emplace_back(k_removed_sources);
  }
  claims.push_back(file_claim(path));
  m_wanted.push_back(std::move(desired));
}

void FileGoal::add_file(const Path& path, std::string content, bool remove, Attributes attributes) {
  if (remove) {
    add(RemovePath{path});
  } else {
    add(WriteFile{path, std::move(content), std::move(attributes)});
  }
}

void FileGoal::plan(Step& step, Context& context) const {
  FilePlanner planner(step, context);
  for (const auto& desired : m_wanted) {
    std::visit([&](const auto& each) { planner.want(each); }, desired);
  }
}

void FileGoal::add_wants(Wants& wants) const {
  for (const auto& desired : m_wanted) {
    const auto* write = std::get_if<WriteFile>(&desired);
    if (const auto* download =
            write != nullptr ? std::get_if<Download>(&write->content) : nullptr) {
      wants.files.push_back(*download);
    }
  }
}

std::unique_ptr<Goal> block_goal(const Path& path, const BlockEdits& edits, const Strings& validate,
                                 const Machine& machine, std::optional<Mode> mode) {
  auto goal = std::make_unique<BlockGoal>(path, edits, validate, mode);
  goal->outline.title = "blocks in " + machine.shown(path);
  goal->outline.user = machine.actor_for(path);
  note_place(*goal, path);
  for (const auto& block : edits.blocks) {
    goal->claims.push_back("the block '" + block.name + "' of " + path.str());
  }
  goal->shared_claims = {file_claim(path),
                         file_claim(machine.files(goal->outline.user).resolve(path))};
  goal->batch = "blocks " + (path.is_windows() ? fold_case(path.str()) : path.str());
  goal->batch_keeps_order = true;
  return goal;
}

std::string file_claim(const Path& path) {
  return "the path " + path.str();
}

}  // namespace provision
