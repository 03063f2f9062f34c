#include <utility>

#include "engine/files/archive_goal.hpp"
#include "engine/files/privacy.hpp"
#include "engine/keys.hpp"
#include "kinds/kinds.hpp"

namespace provision {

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
  return {"archive", "The files of a verified archive.", keys, {"to"}, archive_goals};
}

}  // namespace provision
