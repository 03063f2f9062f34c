#include "stack/system/tarballs.hpp"

#include <fmt/core.h>

#include "stack/system/manifest.hpp"

namespace provision::stack {
namespace {

// Returns the component's layout, with its <words> filled in.
Value lay_out(Assembly& assembly, const std::string& name, const Offer& offer,
              const Places& toolkit) {
  Target& target = assembly.target;
  const Value& layout = layout_of(name, target);
  const Value& folder = assembly.site.stack[name]["to"];
  target.define("version", offer.version);
  const bool joins =
      layout["joins_toolkit"].flag() == true && !toolkit.home.empty() && !folder.is_set();
  const std::string home = joins ? toolkit.home : folder.text_or(target.fill(layout["home"]).text);
  target.define("home", home);
  target.define("lib64", joins ? toolkit.library_folder : home + "/lib64");
  Value filled = target.fill(layout);
  filled.set("home", Value::of(home));
  return filled;
}

Strings add_archives(Assembly& assembly, const std::string& name, const std::string& id,
                     const Value& layout, const Value& row, const Strings& after) {
  const Value& wanted = assembly.site.stack[name];
  Strings ids;
  for (Value keys : layout["unpack"].items) {
    if (wanted.has("file")) {
      keys.set("source", wanted["file"]);
    } else {
      keys.set("url", Value::of(wanted["url"].text_or(row["url"].text)));
    }
    keys.set("sha256", row["sha256"]);
    if (!after.empty()) {
      keys.set("after", Value::list_of(after));
    }
    ids.push_back(assembly.add("archive", id, keys, name));
  }
  return ids;
}

// The parts that the recipe names must all be there. The layout's parts are taken as far as a
// release has them.
std::vector<Value> choose_parts(std::vector<Value> parts, const Value& layout,
                                const Value& wanted) {
  const auto name_of = [](const Value& row) { return row["part"].text; };
  Strings offered;
  std::ranges::transform(parts, std::back_inserter(offered), name_of);
  for (const auto& part : wanted["parts"].each()) {
    if (std::ranges::any_of(layout["never"].texts(), [&](const std::string& glob) {
          return matches_glob(glob, part.text);
        })) {
      throw Error(part.text + " belongs to the driver, not to the toolkit",
                  "leave it out; `driver` installs a driver", part.position);
    }
    if (!includes(offered, part.text)) {
      throw Error(fmt::format("this release of cuda has no part '{}' for the target", part.text),
                  suggest(part.text, offered), part.position);
    }
  }
  const Strings chosen = (wanted.has("parts") ? wanted : layout)["parts"].texts();
  std::erase_if(parts, [&](const Value& row) { return !includes(chosen, name_of(row)); });
  if (parts.empty()) {
    throw Error("no part of cuda is left to unpack",
                "name some under `parts`; a site's row of `tarballs` needs its `part`",
                wanted.position);
  }
  return parts;
}

}  // namespace

Places add_toolkit_tarballs(Assembly& assembly, const Component& cuda) {
  const std::string name = "cuda";
  const Offer offer = require_offer(name, cuda, "", assembly.target, assembly.site);
  const Value layout = lay_out(assembly, name, offer, {});
  const std::string& libraries = layout["libraries"].text;
  Places places{layout["home"].text, libraries, {libraries}};
  for (const auto& row :
       choose_parts(parts_of(name, offer, assembly.target, assembly.site), layout, cuda.wanted)) {
    append(places.makers, add_archives(assembly, name, row["part"].text, layout, row, {}));
  }
  for (Value keys : layout["links"].items) {
    keys.set("after", Value::list_of(places.makers));
    assembly.add("link", name, keys, name);
  }
  return places;
}

void add_library_tarball(Assembly& assembly, const std::string& name, const Component& component,
                         Places& places) {
  const Offer offer =
      require_offer(name, component, assembly.cuda(), assembly.target, assembly.site);
  const Value layout = lay_out(assembly, name, offer, places);
  add_archives(assembly, name, name, layout, offer.row, places.makers);
  if (!includes(places.libraries, layout["libraries"].text)) {
    places.libraries.push_back(layout["libraries"].text);
  }
}

}  // namespace provision::stack
