#include "apply/files.hpp"

#include "base/quote.hpp"
#include "fetch/unpack.hpp"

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

std::optional<Path> download_of(const WriteFile& write, const Job& job) {
  const auto* download = std::get_if<Download>(&write.content);
  return download != nullptr ? std::optional(job.downloader.cache().place_of(download->sha256))
                             : std::nullopt;
}

}  // namespace

void validate(const WriteFile& write, const Job& job) {
  if (write.validate.empty()) {
    return;
  }
  const auto download = download_of(write, job);
  const Path copy =
      download ? job.bench.put_copy(job.step.user, write.path.name(), *download)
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
  const auto download = download_of(write, job);
  if (!text && !download) {
    return;
  }
  const Path path = job.files.resolve(write.path);
  const auto file = job.files.begin_write(path, job.machine.permissions(write.attributes));
  if (download) {
    host::Files().stream(*download, [&](std::string_view data) { file->write(data); });
  } else {
    file->write(text.value_or(""));
  }
  job.will_change(path);
  file->commit(true, std::nullopt);
}

void perform(const MakeFolder& folder, const Job& job) {
  if (job.files.follow(folder.path).type == FileType::directory) {
    perform(SetAttributes{folder.path, folder.attributes}, job);
    return;
  }
  const Permissions permissions = job.machine.permissions(folder.attributes);
  job.will_change(folder.path);
  job.files.make_folders(folder.path, permissions);
}

void perform(const MakeLink& link, const Job& job) {
  const FileState state = job.files.inspect(link.path);
  if (state.exists() && state.type != FileType::link &&
      (state.type != FileType::regular || !link.replace_file)) {
    throw Error(link.path.str() + " is in the way of the link",
                "move it away, or add `force: true` to replace a file");
  }
  job.will_change(link.path);
  job.files.make_link(link.path, link.target);
}

void perform(const SetAttributes& attributes, const Job& job) {
  const Path path = job.files.resolve(attributes.path);
  const Permissions permissions = job.machine.permissions(attributes.attributes);
  const FileState state = job.files.inspect(path);
  if (!permissions.met_by(state)) {
    job.will_change(path);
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
  job.will_change(removal.path);
  if (removal.extent == RemovePath::Extent::tree) {
    job.files.remove_tree(removal.path);
  } else {
    job.files.remove(removal.path);
  }
}

void perform(const Unpack& unpack, const Job& job) {
  const Sha256& hash = unpack.archive.sha256;
  const auto index = job.state.archive_index(hash);
  if (!index) {
    throw Error("the record of the archive has gone from " + job.state.path().str(),
                "run apply again");
  }
  fetch::unpack(job.downloader.cache().place_of(hash), *index, unpack.layout,
                job.machine.permissions(unpack.attributes), job.files,
                [&](const Path& path) { job.will_change(path); });
}

}  // namespace provision::apply
