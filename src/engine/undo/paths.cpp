// Takes back changes to files, folders, links and blocks.

#include <fmt/core.h>

#include "engine/commands.hpp"
#include "engine/files/file_planner.hpp"
#include "engine/files/hard_links.hpp"
#include "engine/kind.hpp"
#include "engine/undo/parts.hpp"
#include "util/blocks.hpp"

namespace provision {
namespace {

using Extent = RemovePath::Extent;

Block block_of(const Effect& effect) {
  return {.name = effect.name, .comment = effect.detail};
}

// A journal may name a kind that this program lacks, as "repair" is none.
bool kind_has(bool Kind::*trait, const Step& step, const Services& services) {
  return services.kinds != nullptr && std::ranges::any_of(*services.kinds, [&](const Kind& kind) {
           return kind.name == step.kind && kind.*trait;
         });
}

class Restorer {
 public:
  Restorer(Step& step, Context& context, Manner manner, bool shows_diffs)
      : m_step(step),
        m_context(context),
        m_files(context.files(step.user)),
        m_planner(step, context),
        m_other_names(context.machine, step.user),
        m_manner(manner) {
    if (kind_has(&Kind::replaces_files, step, context)) {
      m_planner.split_hard_links();
    }
    if (!shows_diffs) {
      m_planner.show_no_diffs();
    }
  }

  void take_back(const ChangedPath& path) {
    if (m_files.locate(path.place) != path.place) {
      leave(path.place, "a link has taken the place of a folder above it");
    } else if (!path.whole || path.whole->in_part) {
      restore_blocks(path);
    } else if (path.whole->before == k_missing_digest) {
      remove(*path.whole);
    } else {
      restore(*path.whole, path);
    }
  }

 private:
  [[nodiscard]] std::string shown(const Path& path) const { return m_context.machine.shown(path); }

  void leave(const Path& path, std::string_view why) {
    m_context.warnings.push_back(fmt::format("{} stays, since {}", shown(path), why));
  }

  static Attributes former_attributes(const Effect& effect) {
    if (effect.place.is_windows()) {
      return {};
    }
    return {effect.old.mode, std::to_string(effect.old.uid), std::to_string(effect.old.gid),
            effect.old.extended};
  }

  // Returns whether its mode, owner or ACL is neither as provision left it nor as provision found
  // it.
  [[nodiscard]] bool has_later_permissions(const Effect& effect) const {
    const FileState state = full_state_of(m_context.machine.files(m_step.user), effect.place);
    if (effect.detail.empty() || effect.pending || !state.extended ||
        m_context.projection.mount_points.contains(effect.place)) {
      return false;
    }
    const std::string now = permissions_text(state);
    return now != effect.detail && (!effect.old.exists() || now != permissions_text(effect.old));
  }

  void note_later_permissions(const Effect& effect) {
    if (has_later_permissions(effect)) {
      note_later_change(m_step, "the mode or owner of " + shown(effect.place));
    }
  }

  // Finds a hard link of the former file that still has its content, mode and owner.
  std::optional<Path> other_name_of(const Effect& effect, const FileState& state) {
    const Path& path = effect.place;
    const FileState& old = effect.old;
    if (!old.is_hard_linked() || m_planner.keeps_links(path, state)) {
      return std::nullopt;
    }
    m_planner.make_folders(path.parent());
    std::string why = why_links_split(path, old, m_step.user, m_context);
    if (why.empty()) {
      auto name = m_other_names.find(old.inode, path);
      if (name && *name != path &&
          Permissions{old.mode, old.uid, old.gid}.met_by(m_files.inspect(*name)) &&
          digest_of(m_files, *name) == effect.before) {
        m_step.notes.push_back(
            fmt::format("{} becomes a hard link of {} again", shown(path), shown(*name)));
        return name;
      }
      m_other_names.add(old.inode, path);
      why = "no unchanged one is nearby";
    }
    m_step.notes.push_back(
        fmt::format("{} is not joined to a former hard link: {}", shown(path), why));
    return std::nullopt;
  }

  void remove_folder(const Path& path) {
    if (m_files.list(path).empty()) {
      m_planner.want(RemovePath{path, Extent::empty_folder});
    } else if (m_context.projection.unknown_at(path)) {
      m_step.found(Action::remove, shown(path) + " may be empty by then");
      m_planner.touch(path);
      m_step.operations.emplace_back(RemovePath{path, Extent::empty_folder});
    } else if (m_manner == Manner::undo) {
      leave(path, "it holds other files");
    }
  }

  void remove(const Effect& effect) {
    const Path& path = effect.place;
    const FileType type = m_files.inspect(path).type;
    if (type == FileType::missing) {
      return;
    }
    if (type == FileType::other ||
        (type == FileType::directory) != effect.accounts_for(k_folder_digest)) {
      leave(path, "something else has taken its place");
    } else if (type == FileType::directory && has_later_permissions(effect)) {
      leave(path, "its mode or owner has been changed since");
    } else if (type == FileType::directory) {
      remove_folder(path);
    } else {
      if (!effect.accounts_for(digest_of(m_files, path))) {
        note_later_change(m_step, shown(path));
      }
      note_later_permissions(effect);
      m_planner.want(RemovePath{path, type == FileType::link ? Extent::link : Extent::file});
    }
  }

  // Returns the backup of a file that was written whole, without the blocks that were put into it
  // before. Returns nothing if that makes no difference, or if the backup's markers are broken.
  std::optional<std::string> original_text(const ChangedPath& path, const Backup& backup) {
    const host::FileView& own = m_context.state.disk();
    std::optional<std::string> original;
    // The file may have stray markers.
    best_effort([&] {
      const auto text = path.blocks.empty() ? std::nullopt : read_editable(own, backup.file);
      if (const auto edits = former_blocks(path, text.value_or(""), false);
          text && !edits.blocks.empty()) {
        original = edited(path.place, text, edits);
      }
    });
    return original;
  }

  void restore(const Effect& effect, const ChangedPath& changed) {
    const Path& path = effect.place;
    const FileState state = m_files.inspect(path);
    const std::string now = digest_of(m_files, path);
    if (now == effect.before || !may_differ(effect)) {
      if (m_manner == Manner::undo && state.type == effect.old.type &&
          state.type != FileType::link) {
        if (!Permissions{effect.old.mode, effect.old.uid, effect.old.gid}.met_by(state)) {
          note_later_permissions(effect);
        }
        m_planner.want(SetAttributes{path, former_attributes(effect)});
      }
      return;
    }
    auto backup = backup_of(effect.before, m_context.state);
    if (effect.old.type == FileType::regular && !backup) {
      m_context.unrecoverable.push_back("the backup of " + shown(path) + " is gone or damaged");
      return;
    }
    if (!make_room(effect, state)) {
      leave(path, "something else has taken its place");
      return;
    }
    if (state.exists() && !effect.accounts_for(now)) {
      note_later_change(m_step, shown(path));
    }
    note_later_permissions(effect);
    if (const auto original = backup ? original_text(changed, *backup) : std::nullopt) {
      m_planner.show_no_diffs();  // A diff of a text would quote the user's lines as they are.
      m_planner.want(WriteFile{path, *original, former_attributes(effect)});
    } else if (backup) {
      backup->modified = effect.old.modified;
      backup->other_name = other_name_of(effect, state);
      m_planner.want(WriteFile{path, *backup, former_attributes(effect)});
    } else if (effect.old.type == FileType::directory) {
      m_planner.want(MakeFolder{path, former_attributes(effect)});
    } else {
      m_planner.want(MakeLink{path, effect.before.substr(k_link_digest.size()), true});
    }
  }

  // Removes what is in the way, since a write would follow a link and cannot replace a folder.
  bool make_room(const Effect& effect, const FileState& state) {
    const Path& path = effect.place;
    const FileType wanted = effect.old.type;
    if (state.type == FileType::other || wanted == FileType::other ||
        (state.type == FileType::directory && !m_files.list(path).empty())) {
      return false;
    }
    if (state.type == FileType::directory) {
      m_planner.want(RemovePath{path, Extent::empty_folder});
    } else if (state.type == FileType::link && wanted != FileType::link) {
      m_planner.want(RemovePath{path, Extent::link});
    } else if (state.type == FileType::regular && wanted == FileType::directory) {
      m_planner.want(RemovePath{path});
    }
    return true;
  }

  // `is_current` is false for a backup, which may hold any earlier version of a block.
  BlockEdits former_blocks(const ChangedPath& path, const std::string& text, bool is_current) {
    const BlockFile file(text);
    BlockEdits edits;
    for (const auto& effect : path.blocks) {
      Block block = block_of(effect);
      const std::string what = fmt::format("block '{}' of {}", block.name, shown(path.place));
      const Block present = file.find(block).value_or(block);
      const std::string now = state_of(present.content);
      if (now == effect.before && present.comment == block.comment) {
        continue;
      }
      if (!effect.before.empty()) {
        block.content = former_text(effect.before, what, m_context);
      }
      if (block.content.has_value() != effect.before.empty()) {
        edits.blocks.push_back(block);
        if (is_current && !now.empty() && !effect.accounts_for(now)) {
          note_later_change(m_step, what);
        }
      }
    }
    return edits;
  }

  // Returns the former mode, if a block's write changed it and nobody has since. A file that may
  // still hold a secret is never opened to more readers.
  [[nodiscard]] Attributes former_mode(const ChangedPath& path, bool is_as_before) const {
    if (!path.whole || !path.whole->old.exists() || path.whole->detail.empty() ||
        has_later_permissions(*path.whole)) {
      return {};
    }
    const Mode old = path.whole->old.mode;
    const Mode now = m_files.inspect(path.place).mode;
    const bool opens = (old.bits & ~now.bits & 0077U) != 0;
    return old != now && (is_as_before || !opens) ? Attributes{old} : Attributes{};
  }

  // The file comes back byte for byte if nothing else in it has changed, or else block by block.
  void restore_blocks(const ChangedPath& path) {
    const FileType type = m_files.inspect(path.place).type;
    if (type != FileType::regular) {
      if (type != FileType::missing) {
        leave(path.place, "something else has taken its place");
      }
      return;
    }
    const std::string text = read_editable(m_files, path.place).value_or("");
    const BlockEdits edits = former_blocks(path, text, true);
    std::vector<Block> blocks;
    std::ranges::transform(path.blocks, std::back_inserter(blocks), block_of);
    auto backup = path.whole ? backup_of(path.whole->before, m_context.state) : std::nullopt;
    if (path.whole && path.whole->before == k_missing_digest &&
        edited(path.place, text, edits).value_or("").empty()) {
      note_later_permissions(*path.whole);
      m_planner.want(RemovePath{path.place});
    } else if (path.whole && backup &&
               without_blocks(text, blocks) ==
                   without_blocks(m_context.state.disk().read(backup->file).value_or(""), blocks)) {
      backup->modified = path.whole->old.modified;
      m_planner.want(WriteFile{path.place, *backup, former_mode(path, true)});
    } else if (!edits.blocks.empty()) {
      m_planner.want(WriteFile{path.place, edits, former_mode(path, false)});
    }
  }

  Step& m_step;
  Context& m_context;
  ProjectedView m_files;
  FilePlanner m_planner;
  NameFinder m_other_names;
  Manner m_manner;
};

bool is_made(const ChangedPath& path) {
  return path.whole && path.whole->before == k_missing_digest;
}

bool is_secret(const ChangedPath& path) {
  return (path.whole && path.whole->secret) || std::ranges::any_of(path.blocks, &Effect::secret);
}

class PathsGoal final : public Goal {
 public:
  PathsGoal(std::vector<ChangedPath> paths, Strings refresh, Manner manner)
      : m_paths(std::move(paths)), m_refresh(std::move(refresh)), m_manner(manner) {
    // A folder is emptied before it goes, and is there before it is filled.
    std::ranges::sort(m_paths, [](const ChangedPath& one, const ChangedPath& other) {
      if (is_made(one) != is_made(other)) {
        return is_made(one);
      }
      return is_made(one) ? other.place < one.place : one.place < other.place;
    });
  }

  void plan(Step& step, Context& context) const override {
    const bool holds_secret = std::ranges::any_of(m_paths, is_secret);
    const bool shows_diffs = !kind_has(&Kind::has_binary_files, step, context) && !holds_secret;
    Restorer restorer(step, context, m_manner, shows_diffs);
    for (const auto& path : m_paths) {
      restorer.take_back(path);
    }
    if (holds_secret && step.changes()) {
      step.notes.emplace_back("no diff is shown, since it would hold a secret");
    }
    if (m_refresh.empty() || !context.files(step.user).follow(Path(m_refresh.front())).exists()) {
      return;
    }
    if (context.state.is_unfinished(step.id)) {
      step.found(Action::change, "an earlier run did not finish " + m_refresh.front());
    }
    if (step.changes()) {
      add_refresh(step, m_refresh, {});
    }
  }

 private:
  std::vector<ChangedPath> m_paths;
  Strings m_refresh;
  Manner m_manner;
};

}  // namespace

std::unique_ptr<Goal> paths_reversal(std::vector<ChangedPath> paths, const Origin& origin,
                                     Manner manner) {
  return std::make_unique<PathsGoal>(std::move(paths), origin.noted("refresh"), manner);
}

}  // namespace provision
