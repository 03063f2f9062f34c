#include "engine/run/files.hpp"

#include "engine/run/intents.hpp"
#include "engine/subject.hpp"
#include "fetch/archive_index.hpp"
#include "fetch/unpack.hpp"
#include "util/limits.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

// Returns nothing for a download or a backup, and where there is nothing to write.
std::optional<std::string> text_of(const WriteFile& write, const Job& job) {
  if (const auto* edits = std::get_if<BlockEdits>(&write.content)) {
    const auto current = read_editable(job.files, write.path);
    if (!current && !edits->create) {
      throw Error(write.path.str() + " does not exist, and `create` is false",
                  "install what provides the file first, or remove `create: false`");
    }
    return edited(write.path, current, *edits);
  }
  const auto* text = std::get_if<std::string>(&write.content);
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

// Returns the download or the backup that has the content, with its hash.
std::optional<std::pair<Path, Sha256>> source_of(const WriteFile& write, const Job& job) {
  if (const auto* download = std::get_if<Download>(&write.content)) {
    return std::pair{job.downloader.cache().place_of(download->sha256), download->sha256};
  }
  const auto* backup = std::get_if<Backup>(&write.content);
  return backup != nullptr ? std::optional(std::pair{backup->file, backup->sha256}) : std::nullopt;
}

Effect will_change(const Path& path, const std::string& after, const Job& job,
                   const Permissions& permissions = {}) {
  Effect effect = effect_on(path, after, job, permissions);
  record_intent({effect}, job);
  job.changed = true;
  return effect;
}

Permissions permissions_of(const Attributes& attributes, const Job& job) {
  Permissions permissions = job.machine.permissions(attributes);
  permissions.extended = attributes.extended;
  return permissions;
}

// The new content is kept too, so that a repair can finish a write that was cut short.
std::unique_ptr<host::AtomicFile> begin_overwrite(const Path& path, const WriteFile& write,
                                                  const std::optional<std::string>& text,
                                                  const Job& job) {
  const auto source = source_of(write, job);
  const uint64_t size =
      source ? job.machine.disk().follow(source->first).size : text.value_or("").size();
  if (text) {
    job.journal.back_up(*text);
  } else if (source && size <= limits::k_edited_size.most) {
    job.journal.back_up(writable_disk(job.machine), source->first, source->second);
  }
  auto file = job.files.begin_overwrite(path, size, permissions_of(write.attributes, job));
  job.journal.note_cut_short();  // If the step fails from here on, it needs that repair.
  job.changed = true;
  return file;
}

std::string digest_of(const ArchiveEntry& entry) {
  if (entry.type == FileType::link) {
    return std::string(k_link_digest) + entry.link_target;
  }
  return entry.sha256 ? digest_of(*entry.sha256) : k_folder_digest;
}

ArchiveIndex index_of(const Download& archive, const Job& job) {
  auto index = job.state.archive_index(archive.sha256);
  if (!index) {
    throw Error("the record of the archive has gone from " + job.state.path().str(),
                "run this again");
  }
  return std::move(*index);
}

std::shared_ptr<const fetch::Spool> take_spool(const Download& archive, const Job& job) {
  auto node = job.spools.extract(archive.sha256.hex());
  return node ? std::move(node.mapped()) : nullptr;
}

// One sync of the journal serves all of an archive's files.
Effects record_unpacking(const Unpack& unpack, const ArchiveIndex& index, const Job& job) {
  const auto entries = fetch::place(index, unpack.layout);
  const Permissions owner = job.machine.permissions(unpack.attributes);
  Effects effects;
  const auto add = [&](const fetch::PlacedEntry& each) {
    effects.push_back(
        effect_on(each.path, digest_of(each.entry), job, {each.entry.mode, owner.uid, owner.gid}));
  };
  for (const auto& each : fetch::compare(entries, unpack.layout, owner, job.files)) {
    add(each.placed);
  }
  for (const auto& each : entries) {
    if (includes(unpack.layout.handed_over, each.path) && !job.files.inspect(each.path).exists()) {
      add(each);
    }
  }
  record_intent(effects, job);
  return effects;
}

}  // namespace

void validate(const WriteFile& write, const Job& job) {
  if (write.validate.empty()) {
    return;
  }
  const auto source = source_of(write, job);
  const Path copy =
      source ? job.tools.put_copy(job.step.user, write.path.name(), source->first)
             : job.tools.put(job.step.user, write.path.name(), text_of(write, job).value_or(""));
  Command command;
  for (const auto& argument : write.validate) {
    command.arguments.push_back(replace_all(argument, "%s", copy.str()));
  }
  const CommandResult result = job.tools.probe(command, job.step.user);
  if (!result.ok()) {
    throw failure_of("the validator `" + command_line(write.validate) + "`", result,
                     "correct the content; " + write.path.str() + " was left as it was");
  }
}

void perform(const WriteFile& write, const Job& job) {
  const auto text = text_of(write, job);
  const auto source = source_of(write, job);
  if (!text && !source) {
    return;
  }
  const Path path = job.files.resolve(write.path);
  const Sha256 hash = source ? source->second : Sha256::of(text.value_or(""));
  const Effect effect = record_write(path, write, digest_of(hash), text, job);
  const auto* backup = std::get_if<Backup>(&write.content);
  if (backup != nullptr && backup->other_name &&
      digest_of(job.files, *backup->other_name) == effect.after) {
    job.changed = true;
    job.files.make_hard_link(path, *backup->other_name);
    confirm_permissions({effect}, job);
    return;
  }
  const auto file = write.in_place && effect.old.is_hard_linked()
                        ? begin_overwrite(path, write, text, job)
                        : job.files.begin_write(path, permissions_of(write.attributes, job));
  if (source) {
    writable_disk(job.machine).stream(source->first, [&](std::string_view data) {
      file->write(data);
    });
  } else {
    file->write(text.value_or(""));
  }
  job.changed = true;
  file->commit(true, backup != nullptr ? std::optional(backup->modified) : std::nullopt);
  confirm_permissions({effect}, job);
}

void perform(const MakeFolder& folder, const Job& job) {
  if (job.files.follow(folder.path).type == FileType::directory) {
    perform(SetAttributes{folder.path, folder.attributes}, job);
    return;
  }
  const Permissions permissions = permissions_of(folder.attributes, job);
  const Effect effect = will_change(folder.path, k_folder_digest, job, permissions);
  job.files.make_folders(folder.path, permissions);
  confirm_permissions({effect}, job);
}

void perform(const MakeLink& link, const Job& job) {
  const FileState state = job.files.inspect(link.path);
  if (state.exists() && state.type != FileType::link &&
      (state.type != FileType::regular || !link.replace_file)) {
    throw Error(link.path.str() + " is in the way of the link",
                "move it away, or add `force: true` to replace a file");
  }
  will_change(link.path, std::string(k_link_digest) + link.target, job);
  job.files.make_link(link.path, link.target);
}

void perform(const SetAttributes& attributes, const Job& job) {
  const Path path = job.files.resolve(attributes.path);
  const Permissions permissions = permissions_of(attributes.attributes, job);
  const FileState state = job.files.inspect(path);
  if (permissions.met_by(state)) {
    return;
  }
  const Effect effect = will_change(path, digest_of(job.files, path), job, permissions);
  if (attributes.on_a_copy) {
    const auto copy = job.files.begin_write(path, permissions);
    job.files.stream(path, [&](std::string_view data) { copy->write(data); });
    copy->commit(true, state.modified);
  } else {
    job.files.set_permissions(path, permissions);
  }
  confirm_permissions({effect}, job);
}

void perform(const RemovePath& removal, const Job& job) {
  const FileState state = job.files.inspect(removal.path);
  const bool holds_more =
      removal.extent == RemovePath::Extent::empty_folder && !job.files.list(removal.path).empty();
  if (!state.exists() || holds_more) {
    return;
  }
  if (removal.extent != RemovePath::Extent::tree) {
    record_removal(removal.path, job);
    job.changed = true;
    job.files.remove(removal.path);
    return;
  }
  for (const Subject* subject : Subject::all()) {
    if (subject->exists_at(removal.path, job.files)) {
      record_intent({{.subject = subject, .place = removal.path, .before = Effect::k_on}}, job);
    }
  }
  job.changed = true;
  job.files.remove_tree(removal.path);
}

void perform(const RecordArchive& record, const Job& job) {
  perform(WriteFile{record.path, fetch::serialize_index(index_of(record.archive, job))}, job);
}

void perform(const Unpack& unpack, const Job& job) {
  const ArchiveIndex index = index_of(unpack.archive, job);
  Effects effects = record_unpacking(unpack, index, job);
  fetch::unpack(
      job.downloader.cache().place_of(unpack.archive.sha256), index, unpack.layout,
      job.machine.permissions(unpack.attributes), job.files,
      [&](const Path& path) {
        // The others are the destination, and the folders above it.
        if (!job.journal.has_recorded(path)) {
          effects.push_back(will_change(path, k_folder_digest, job));
        }
        job.changed = true;
      },
      take_spool(unpack.archive, job));
  confirm_permissions(effects, job);
}

}  // namespace provision
