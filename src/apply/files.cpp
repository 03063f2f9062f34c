#include "apply/files.hpp"

#include "apply/announce.hpp"
#include "base/quote.hpp"
#include "fetch/archive_index.hpp"
#include "fetch/unpack.hpp"
#include "resources/conda/conda_tool.hpp"

namespace provision::apply {
namespace {

// Unset for a download, and where there is nothing to write.
std::optional<std::string> text_of(const WriteFile& write, const Job& job) {
  if (const auto* edits = std::get_if<BlockEdits>(&write.content)) {
    const auto current = job.files.read(write.path);
    if (!current && !edits->create) {
      throw Error(write.path.str() + " does not exist, and `create` is false",
                  "install what provides the file first, or remove `create: false`");
    }
    return edited(write.path, current, *edits);
  }
  const auto* text = std::get_if<std::string>(&write.content);
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

// The download or the backup that has the content, with its hash.
std::optional<std::pair<Path, Sha256>> source_of(const WriteFile& write, const Job& job) {
  if (const auto* download = std::get_if<Download>(&write.content)) {
    return std::pair{job.downloader.cache().place_of(download->sha256), download->sha256};
  }
  const auto* backup = std::get_if<Backup>(&write.content);
  return backup != nullptr ? std::optional(std::pair{backup->file, backup->sha256}) : std::nullopt;
}

void will_change(const Path& path, const std::string& after, const Job& job) {
  announce({effect_on(path, after, job)}, job);
  job.changed = true;
}

std::string digest_of(const ArchiveEntry& entry) {
  if (entry.type == FileType::link) {
    return std::string(resources::k_link_digest) + entry.link_target;
  }
  return entry.sha256 ? resources::digest_of(*entry.sha256) : resources::k_folder_digest;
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
void announce_unpacking(const Unpack& unpack, const ArchiveIndex& index, const Job& job) {
  const auto entries = fetch::place(index, unpack.layout);
  Effects effects;
  for (const auto& each : fetch::compare(entries, unpack.layout,
                                         job.machine.permissions(unpack.attributes), job.files)) {
    effects.push_back(effect_on(each.placed.path, digest_of(each.placed.entry), job));
  }
  for (const auto& each : entries) {
    if (includes(unpack.layout.ceded, each.path) && !job.files.inspect(each.path).exists()) {
      effects.push_back(effect_on(each.path, digest_of(each.entry), job));
    }
  }
  announce(effects, job);
}

}  // namespace

void validate(const WriteFile& write, const Job& job) {
  if (write.validate.empty()) {
    return;
  }
  const auto source = source_of(write, job);
  const Path copy =
      source ? job.bench.put_copy(job.step.user, write.path.name(), source->first)
             : job.bench.put(job.step.user, write.path.name(), text_of(write, job).value_or(""));
  Command command;
  for (const auto& argument : write.validate) {
    command.arguments.push_back(replace_all(argument, "%s", copy.str()));
  }
  const CommandResult result = job.bench.probe(command, job.step.user);
  if (!result.ok()) {
    throw resources::failure_of("the validator `" + command_line(write.validate) + "`", result,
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
  const Permissions permissions = job.machine.permissions(write.attributes);
  announce_write(path, write, resources::digest_of(hash), text, job);
  const auto file = job.files.begin_write(path, permissions);
  if (source) {
    host::Files().stream(source->first, [&](std::string_view data) { file->write(data); });
  } else {
    file->write(text.value_or(""));
  }
  const auto* backup = std::get_if<Backup>(&write.content);
  job.changed = true;
  file->commit(true, backup != nullptr ? std::optional(backup->modified) : std::nullopt);
}

void perform(const MakeFolder& folder, const Job& job) {
  if (job.files.follow(folder.path).type == FileType::directory) {
    perform(SetAttributes{folder.path, folder.attributes}, job);
    return;
  }
  const Permissions permissions = job.machine.permissions(folder.attributes);
  will_change(folder.path, resources::k_folder_digest, job);
  job.files.make_folders(folder.path, permissions);
}

void perform(const MakeLink& link, const Job& job) {
  const FileState state = job.files.inspect(link.path);
  if (state.exists() && state.type != FileType::link &&
      (state.type != FileType::regular || !link.replace_file)) {
    throw Error(link.path.str() + " is in the way of the link",
                "move it away, or add `force: true` to replace a file");
  }
  will_change(link.path, std::string(resources::k_link_digest) + link.target, job);
  job.files.make_link(link.path, link.target);
}

void perform(const SetAttributes& attributes, const Job& job) {
  const Path path = job.files.resolve(attributes.path);
  const Permissions permissions = job.machine.permissions(attributes.attributes);
  const FileState state = job.files.inspect(path);
  if (!permissions.met_by(state)) {
    will_change(path, resources::digest_of(job.files, path), job);
    job.files.set_permissions(path, permissions);
  }
}

void perform(const RemovePath& removal, const Job& job) {
  const FileState state = job.files.inspect(removal.path);
  const bool holds_more =
      removal.extent == RemovePath::Extent::empty_folder && !job.files.list(removal.path).empty();
  if (!state.exists() || holds_more) {
    return;
  }
  if (removal.extent != RemovePath::Extent::tree) {
    announce_removal(removal.path, job);
    job.changed = true;
    job.files.remove(removal.path);
    return;
  }
  if (resources::is_conda_environment(job.files, removal.path)) {
    announce(
        {{.subject = Effect::Subject::conda_env, .place = removal.path, .before = Effect::k_on}},
        job);
  }
  job.changed = true;
  job.files.remove_tree(removal.path);
}

void perform(const RecordArchive& record, const Job& job) {
  perform(WriteFile{record.path, fetch::serialize_index(index_of(record.archive, job))}, job);
}

void perform(const Unpack& unpack, const Job& job) {
  const ArchiveIndex index = index_of(unpack.archive, job);
  announce_unpacking(unpack, index, job);
  fetch::unpack(
      job.downloader.cache().place_of(unpack.archive.sha256), index, unpack.layout,
      job.machine.permissions(unpack.attributes), job.files,
      [&](const Path& path) {
        // The others are the destination, and the folders above it.
        if (!job.journal.has_announced(path)) {
          will_change(path, resources::k_folder_digest, job);
        }
        job.changed = true;
      },
      take_spool(unpack.archive, job));
}

}  // namespace provision::apply
