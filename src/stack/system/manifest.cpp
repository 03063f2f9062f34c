#include "stack/system/manifest.hpp"

#include <fmt/core.h>

#include "host/files.hpp"
#include "recipe/yaml.hpp"
#include "stack/releases.hpp"

namespace provision::stack {
namespace {

Value read_manifest(const Value& file, const Site& site) {
  const auto text = host::Files().read(site.folder / file.text);
  if (!text) {
    throw Error("there is no manifest " + file.text,
                "a relative path starts at the recipe's folder", file.position);
  }
  Problems problems;
  Value manifest = recipe::parse_yaml(file.text, *text, problems);  // JSON is YAML.
  problems.throw_if_any();
  return manifest;
}

std::vector<Value> manifest_rows(const Value& product, const Value& version,
                                 const std::string& base) {
  std::vector<Value> rows;
  const auto add = [&](const Value& entry, const std::string& platform, const Value& cuda) {
    if (entry.has("relative_path") && entry.has("sha256")) {
      rows.push_back(Value::map_of({{"version", version},
                                    {"part", Value::of(product.key)},
                                    {"platform", Value::of(platform)},
                                    {"cuda", cuda},
                                    {"url", Value::of(base + entry["relative_path"].text)},
                                    {"sha256", entry["sha256"]}}));
    }
  };
  // A platform holds its file, or one for each major version of CUDA.
  for (const auto& platform : product.items) {
    add(platform, platform.key, {});
    for (const auto& variant : platform.items) {
      add(variant, platform.key, Value::of(replace_all(variant.key, "cuda", "")));
    }
  }
  return rows;
}

bool is_release(const Value& version) {
  return std::ranges::all_of(split(version.text, '.'), [](const std::string& part) {
    return parse_number(part).has_value();
  });
}

// Each part of a toolkit has a version of its own. Older manifests have no label, and there the
// runtime's version tells the series.
Value release_in(const Value& manifest, const std::string& name) {
  if (name != "cuda") {
    return manifest[name]["version"];
  }
  const Value& runtime = manifest["cuda_cudart"]["version"];
  return runtime.is_set()
             ? Value::of(manifest["release_label"].text_or(first_numbers(runtime.text, 2)))
             : Value{};
}

std::vector<Value> read_rows(const std::string& name, const Value& file, const Target& target,
                             const Site& site) {
  const Value manifest = read_manifest(file, site);
  const Value release = release_in(manifest, name);
  if (!release.is_set() || !is_release(release)) {
    throw Error(fmt::format("{} lists no release of {}", file.text, name),
                "give a redistrib_*.json file for it", file.position);
  }
  const std::string& base = layout_of(name, target)["manifests"].text;
  std::vector<Value> rows;
  for (const auto& product : manifest.items) {
    if (name == "cuda" || product.key == name) {
      append(rows, manifest_rows(product, release, base));
    }
  }
  return rows;
}

}  // namespace

std::optional<std::vector<Value>> own_tarballs(const std::string& name, const Target& target,
                                               const Site& site) {
  const Value& wanted = site.stack[name];
  if (const Value* file = wanted.find("manifest")) {
    return read_rows(name, *file, target, site);
  }
  if (!wanted.has("sha256")) {
    return std::nullopt;
  }
  if (!wanted.has("version") || !is_release(wanted["version"]) ||
      !(wanted.has("url") || wanted.has("file"))) {
    throw Error("`sha256` goes with the tarball's `version`, and its `url` or `file`",
                "give them, or leave `sha256` to the catalog", wanted["sha256"].key_position);
  }
  return std::vector{Value::map_of({{"version", wanted["version"]}, {"sha256", wanted["sha256"]}})};
}

const Value& layout_of(const std::string& name, const Target& target) {
  for (const Value* row : target.rows("tarball_layouts")) {
    if ((*row)["component"].text == name) {
      return *row;
    }
  }
  throw Error(fmt::format("the catalog does not say how to unpack a tarball of {} here", name),
              "take it from the system's packages or from conda");
}

}  // namespace provision::stack
