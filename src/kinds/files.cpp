// This file has the kinds that manage one path: file, directory, link and block.

#include <fmt/core.h>

#include <utility>

#include "engine/files/archive_goal.hpp"
#include "engine/files/file_goal.hpp"
#include "engine/files/privacy.hpp"
#include "engine/keys.hpp"
#include "kinds/kinds.hpp"
#include "kinds/sweep.hpp"
#include "packages/conda/tool.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

recipe::Shape path_key() {
  return required("path", text(), "Absolute, in the home (~/), or relative to the recipe.");
}

// A small source is carried as text, so that the plan can show its diff.
WriteFile content_of(const Path& path, const Resource& resource) {
  constexpr uint64_t k_largest_text = uint64_t{1} << 20U;
  const Value& keys = resource.keys;
  WriteFile file{path, keys["content"].text, attributes_of(keys), validator_of(keys)};
  if (keys.has("content")) {
    return file;
  }
  const Download download = download_of(resource, "source");
  file.content = download;
  const host::Files own;
  file.is_private = !path.is_windows() && is_private_source(download);
  if (keys.has("source") &&
      own.follow(source_of(keys["source"], resource)).size <= k_largest_text) {
    std::string text = own.read(source_of(keys["source"], resource)).value_or("");
    if (Sha256::of(text) == download.sha256) {
      file.content = std::move(text);
    }
  }
  return file;
}

Goals file_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Path path = path_of(resource.keys["path"], resource, machine);
  auto goal = std::make_unique<FileGoal>("file " + machine.shown(path),
                                         actor_of(path, attributes_of(resource.keys), machine));
  goal->add(resource.is_absent() ? WantedFile(RemovePath{path}) : content_of(path, resource));
  if (!resource.is_absent()) {
    // A write goes through links, so another name may lead to the same file.
    goal->claims.push_back(file_claim(machine.files(goal->outline.user).resolve(path)));
  }
  return only(std::move(goal));
}

Goals directory_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Path path = path_of(resource.keys["path"], resource, machine);
  if (is_sweep(resource)) {
    return sweep_goals(path, FileType::directory, resource, setting);
  }
  const Attributes attributes = attributes_of(resource.keys);
  if (resource.is_absent() &&
      (path.is_root() || (machine.user && machine.user->home.is_within(path)))) {
    throw Error(fmt::format("{} is too much to remove", path.str()),
                "name a folder further down; a variable in the path may be empty",
                resource.keys["path"].position);
  }
  auto goal = std::make_unique<FileGoal>("directory " + machine.shown(path),
                                         actor_of(path, attributes, machine));
  goal->add(resource.is_absent() ? WantedFile(RemovePath{path, RemovePath::Extent::tree})
                                 : MakeFolder{path, attributes});
  goal->folder = path;
  return only(std::move(goal));
}

Goals link_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Path path = keys.has("env")
                        ? conda_prefix(keys["env"], resource, setting) / keys["path"].text
                        : path_of(keys["path"], resource, machine);
  if (is_sweep(resource)) {
    return sweep_goals(path, FileType::link, resource, setting);
  }
  auto goal = std::make_unique<FileGoal>("link " + machine.shown(path), machine.actor_for(path));
  if (resource.is_absent()) {
    goal->add(RemovePath{path, RemovePath::Extent::link});
  } else {
    if (path.parent() / with_home(keys["to"].text, machine) == path) {
      throw Error("the link would lead to itself",
                  "a relative `to` starts at the link's own folder", keys["to"].position);
    }
    goal->add(MakeLink{path, with_home(keys["to"].text, machine), keys["force"].flag() == true});
    goal->folder = path;
  }
  goal->overlap = resource.component.empty() ? Overlap::none : Overlap::system;
  return only(std::move(goal));
}

Goals block_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  Block block{keys["name"].text, std::nullopt,
              keys["comment"].text_or(is_batch_file(keys["path"].text) ? "@rem" : "#")};
  if (!resource.is_absent()) {
    block.content = keys["content"].text;
  }
  const Path path = path_of(keys["path"], resource, setting.machine);
  // The recipe's name for the file decides this, since a link may lead to a file of any name.
  block.for_shell = is_shell_file(path.name());
  const Value& insert = keys["insert"];
  if (insert.text == "start") {
    block.place = Block::Place::start;
  } else if (!insert.items.empty()) {
    block.place = insert.has("before") ? Block::Place::before : Block::Place::after;
    block.anchor = insert.items.front().text;
  }
  auto goal = block_goal(path, {{block}, keys["create"].flag() != false}, validator_of(keys),
                         setting.machine, attributes_of(keys).mode);
  // Only these may overlap with other steps, since no step starts a shell that reads them. Any
  // other file may be meant for conda, as a .condarc is.
  if (path.name() == ".bashrc" || path.name() == ".zshrc") {
    goal->overlap = Overlap::system;
  }
  return only(std::move(goal));
}

void require_one_line(const std::string& text) {
  if (printable(text) != text || holds_marker(text) || trim(text) != text) {
    throw Error("this must be one line of plain text", "it becomes part of the block's markers");
  }
}

void forbid_markers(const std::string& content) {
  if (holds_marker(content)) {
    throw Error("a block cannot hold a block's marker",
                "remove the '>>> provision:' or '<<< provision:' line");
  }
}

}  // namespace

Kind file_kind() {
  recipe::Shape keys = record(
      {
          path_key(),
          key("content", any_text(), "The text itself."),
          key("source", text(), "A file beside the recipe."),
          key("url", url_shape(), "An address to download; needs sha256."),
          key("sha256", sha256_shape(),
              "The hash that its vendor publishes. Nothing unverified is installed."),
          validate_key(),
      },
      {if_present_one_of({"content", "source", "url"}), apart({"content", "source", "url"}),
       apart({"content", "sha256"}), needs("url", "sha256")});
  keys.parts.add(attribute_keys());
  return {"file", "A whole file.", keys, {"path"}, file_goals};
}

Kind directory_kind() {
  recipe::Shape keys = record({path_key(), keep_key()});
  keys.parts.add(attribute_keys());
  return {"directory", "A folder.", keys, {"path"}, directory_goals};
}

Kind link_kind() {
  Kind kind{"link",
            "A symbolic link.",
            record(
                {
                    path_key(),
                    key("to", text(), "Its target, kept as written apart from ~."),
                    key("env", text(), "A conda environment, at which a relative `path` starts."),
                    key("force", flag(), "Replaces a file that is in the way."),
                    keep_key(),
                },
                {if_present_one_of({"to"})}),
            {"path"},
            link_goals};
  kind.only_on_linux = {
      {.hint = "put the folder on the Path with `environment`, or copy the file"}};
  return kind;
}

Kind block_kind() {
  recipe::Shape content = any_text();
  content.check = forbid_markers;
  const recipe::Shape anchor = record({key("before", text(), "Text in the line to go above."),
                                       key("after", text(), "Text in the line to go below.")},
                                      {one_of({"before", "after"}), apart({"before", "after"})});
  return {
      "block",
      "A marked part of someone else's file.",
      record(
          {
              path_key(),
              required("name", text(require_one_line), "The name in its markers."),
              key("content", content, "The lines between the markers."),
              key("comment", text(require_one_line),
                  "What starts a marker line. Default: #, or @rem in a batch file."),
              key("insert", either({choice({"end", "start"}), anchor}), "Where a new block goes."),
              key("create", flag(), "False makes a missing file an error."),
              key("mode", mode_shape(), "The file's permissions, such as 0600."),
              validate_key(),
          },
          {if_present_one_of({"content"})}),
      {"name"},
      block_goals};
}

namespace {

using namespace recipe::shapes;

Goals archive_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  Attributes attributes = attributes_of(keys);
  const ArchiveLayout layout{
      .destination = path_of(keys["to"], resource, setting.machine),
      .strip = parse_number(keys["strip"].text).value_or(0),
      .include = keys["include"].texts(),
      .exclude = keys["exclude"].texts(),
      .mode = std::exchange(attributes.mode, std::nullopt),
      .keep_newer = keys["keep_newer"].flag() == true,
  };
  Unpack unpack{download_of(resource, "source"), layout, attributes};
  unpack.layout.is_private = is_private_archive(resource, unpack);
  auto goal =
      archive_goal(std::move(unpack), actor_of(layout.destination, attributes, setting.machine),
                   setting.machine);
  if (resource.is_absent()) {
    goal->folder.reset();  // The folder itself stays.
  }
  goal->overlap = resource.component.empty() ? Overlap::none : Overlap::system;
  return only(std::move(goal));
}

}  // namespace

Kind archive_kind() {
  recipe::Shape keys = record(
      {
          key("url", url_shape(), "The address of a tar or zip file."),
          key("source", text(), "A file beside the recipe, in place of url."),
          required("sha256", sha256_shape(), "The archive's hash."),
          required("to", text(), "The folder to unpack into."),
          key("strip", number(), "How many leading folders to drop from each name."),
          key("include", one_or_list(text()), "Globs on the names to take, after strip."),
          key("exclude", one_or_list(text()), "Globs on the names to leave out, after strip."),
          key("keep_newer", flag(), "Leaves a file that is newer than the archive's."),
      },
      {one_of({"url", "source"}), apart({"url", "source"})});
  keys.parts.add(attribute_keys());
  return {.name = "archive",
          .description = "The files of a verified archive.",
          .keys = keys,
          .subject = {"to"},
          .goals = archive_goals,
          .has_binary_files = true,
          .replaces_files = true};
}

}  // namespace provision
