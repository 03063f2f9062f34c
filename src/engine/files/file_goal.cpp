#include "engine/files/file_goal.hpp"

#include "engine/files/file_planner.hpp"
#include "util/windows_names.hpp"

namespace provision {
namespace {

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
    if (outline.kind != other.outline.kind) {
      outline.kind = "block";
      outline.readers = Readers::unknown;
    }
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
  places.push_back(path);
  if (std::holds_alternative<RemovePath>(desired)) {
    provides.push_back({k_removed_path_claim, claim_key(path)});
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
  goal->places.push_back(path);
  for (const auto& block : edits.blocks) {
    goal->claims.push_back({"block", claim_key(path) + '\0' + block.name,
                            "the block '" + block.name + "' of " + path.str()});
  }
  goal->shared_claims = {file_claim(path),
                         file_claim(machine.files(goal->outline.user).resolve(path))};
  goal->batch = "blocks " + claim_key(path);
  goal->batch_keeps_order = true;
  return goal;
}

}  // namespace provision
