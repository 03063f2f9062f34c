#include "lock/bundle.hpp"

#include <fmt/core.h>

#include "engine/plan/plan_file.hpp"
#include "fetch/archive_reader.hpp"
#include "fetch/archive_writer.hpp"
#include "fetch/entry_name.hpp"
#include "fetch/url.hpp"
#include "util/limits.hpp"

namespace provision::lock {
namespace {

using Json = nlohmann::json;
// Names are percent-encoded, since neither tar nor JSON holds every name on every system.
using fetch::percent_decode;
using fetch::percent_encode;

constexpr const char* k_manifest = "provision-bundle.json";
constexpr SealedFormat k_format{"bundle", 1, "copy it again, or make a new one"};

std::string text_of(const Manifest& manifest) {
  Json json{{"recipe", percent_encode(manifest.recipe)},
            {"extras", manifest.extras},
            {"variables", Json::object()},
            {"moved", Json::object()},
            {"pieces", Json::object()}};
  for (const auto& [name, value] : manifest.variables) {
    json["variables"][name] = percent_encode(value);
  }
  for (const auto& [path, member] : manifest.moved) {
    json["moved"][percent_encode(path)] = percent_encode(member);
  }
  for (const auto& [member, piece] : manifest.pieces) {
    json["pieces"][percent_encode(member)] = {{"sha256", piece.sha256.hex()},
                                              {"title", piece.title}};
    if (piece.is_private) {
      json["pieces"][percent_encode(member)]["private"] = true;
    }
  }
  return seal(k_format, json);
}

std::string member_of(const std::string& encoded) {
  std::string name = percent_decode(encoded);
  if (name.empty() || fetch::leads_outside(name) || name != fetch::tidy_name(name) ||
      name.find_first_of(std::string_view("\\:\0", 3)) != std::string::npos) {
    fetch::refuse_entry(name, "has no valid name");
  }
  return name;
}

std::string name_of(const fetch::Member& member) {
  return percent_decode(fetch::tidy_name(member.name));
}

// Someone may have packed the members again, in another order.
std::optional<std::string> find_manifest(const Path& file) {
  fetch::ArchiveReader reader(file);
  while (const auto member = reader.next()) {
    if (name_of(*member) == k_manifest) {
      std::string text;
      reader.stream([&](std::string_view data) {
        limits::k_plan_size.require(text.size() + data.size(), "the bundle's list");
        text += data;
      });
      return text;
    }
  }
  return std::nullopt;
}

// If `place` is unset, the member is only checked.
bool extract(fetch::ArchiveReader& reader, const Sha256& expected, const std::optional<Path>& place,
             Mode mode) {
  const host::Files files;
  std::unique_ptr<host::AtomicFile> copy;
  if (place) {
    files.make_folders(place->parent(), {k_private_folder_mode});
    copy = files.begin_write(*place, {mode});
  }
  Sha256Stream hash;
  reader.stream([&](std::string_view data) {
    hash.update(data);
    if (copy) {
      copy->write(data);
    }
  });
  const bool is_whole = hash.finish() == expected;
  if (is_whole && copy) {
    copy->commit(false, std::nullopt);
  }
  return is_whole;
}

std::optional<Path> place_for(const std::string& member, const Sha256& sha256, const Path& folder,
                              const fetch::Cache& cache) {
  if (member.starts_with(k_bundled_downloads)) {
    return cache.find(sha256) ? std::nullopt : std::optional(cache.place_of(sha256));
  }
  const bool is_program = !contains(member, "/") && member != k_bundled_lock;
  return is_program ? std::nullopt : std::optional(folder / member);
}

}  // namespace

Manifest read_manifest(const std::string& bundle, std::string_view bytes) {
  Manifest manifest;
  unseal(k_format, bundle, bytes, [&](const Json& json) {
    manifest.recipe = member_of(json.at("recipe"));
    json.at("extras").get_to(manifest.extras);
    for (const auto& each : json.at("variables").items()) {
      manifest.variables[each.key()] = percent_decode(each.value().get<std::string>());
    }
    for (const auto& each : json.at("moved").items()) {
      manifest.moved[percent_decode(each.key())] = member_of(each.value());
    }
    for (const auto& each : json.at("pieces").items()) {
      manifest.pieces.emplace(
          member_of(each.key()),
          Manifest::Piece{Sha256::parse(each.value().at("sha256").get<std::string>()),
                          each.value().at("title"), each.value().value("private", false)});
    }
  });
  return manifest;
}

void BundleWriter::add_text(const std::string& member, std::string text) {
  manifest.pieces.emplace(member_of(percent_encode(member)), Manifest::Piece{Sha256::of(text)});
  m_texts[member] = std::move(text);
}

void BundleWriter::add_file(const std::string& member, const Path& source, const std::string& title,
                            std::optional<Sha256> sha256) {
  if (!manifest.pieces.contains(member)) {
    manifest.pieces.emplace(member_of(percent_encode(member)),
                            Manifest::Piece{sha256 ? *sha256 : host::Files().hash(source), title});
    m_files[member] = source;
  }
}

void BundleWriter::add_source(const std::string& member, const Path& source) {
  add_file(member, source);
  manifest.pieces.at(member).is_private =
      !source.is_windows() && !host::Files().follow(source).mode.is_public();
}

void BundleWriter::add_program(const Path& source, const std::string& member) {
  add_file(member, source);
  m_programs.push_back(member);
}

bool BundleWriter::has(const Sha256& sha256) const {
  return std::ranges::any_of(manifest.pieces,
                             [&](const auto& each) { return each.second.sha256 == sha256; });
}

void BundleWriter::write(const Path& path, Mode mode) const {
  if (std::ranges::any_of(manifest.pieces,
                          [](const auto& each) { return each.second.is_private; })) {
    mode = k_private_file_mode;
  }
  const auto file = host::Files().begin_write(path, {mode});
  fetch::ArchiveWriter tar(*file);
  tar.add(k_manifest, text_of(manifest), k_file_mode);
  for (const auto& [member, text] : m_texts) {
    tar.add(percent_encode(member), text, mode);
  }
  // In reverse order the program comes before the downloads, so it is quick to extract.
  for (const auto& [member, source] : std::vector(m_files.rbegin(), m_files.rend())) {
    const Mode own = includes(m_programs, member) ? Mode{0755} : mode;
    if (tar.add_file(percent_encode(member), source, own) != manifest.pieces.at(member).sha256) {
      throw Error(source.str() + " has changed meanwhile", "run this again");
    }
  }
  tar.finish();
  file->commit(true, std::nullopt);
}

bool is_archive(std::string_view start) {
  constexpr size_t k_tar_mark = 257;
  const auto starts = [&](std::string_view mark) { return start.starts_with(mark); };
  return starts_like_bundle(start) || starts("\x1f\x8b") || starts("\x28\xb5\x2f\xfd") ||
         starts("\xfd\x37zXZ") ||
         (start.size() > k_tar_mark && start[k_tar_mark - 1] == '\0' &&
          start.substr(k_tar_mark).starts_with("ustar"));
}

bool starts_like_bundle(std::string_view start) {
  return start.starts_with(k_manifest);
}

OpenBundle open_bundle(const Path& file, const fetch::Cache& cache,
                       const std::function<Path(const std::string&)>& folder_for) {
  const auto text = find_manifest(file);
  if (!text) {
    throw Error(fmt::format("{} is an archive with no {}", file.str(), k_manifest),
                "give a recipe, or a file that `provision bundle` wrote");
  }
  OpenBundle bundle{read_manifest(file.str(), *text), folder_for(Sha256::of(*text).hex())};
  const auto& pieces = bundle.manifest.pieces;
  std::map<std::string, bool> are_whole;
  Problem problem{fmt::format("the bundle {} is not whole; nothing was changed", file.str()),
                  std::string(k_format.remedy)};
  try {
    fetch::ArchiveReader reader(file);
    while (const auto member = reader.next()) {
      if (const auto piece = pieces.find(name_of(*member)); piece != pieces.end()) {
        const Sha256& sha256 = piece->second.sha256;
        // A source's mode is kept, since its copy gets it. The folder around it is private.
        const bool is_public =
            !piece->second.is_private && !piece->first.starts_with(k_bundled_downloads);
        are_whole[piece->first] = false;
        are_whole[piece->first] =
            extract(reader, sha256, place_for(piece->first, sha256, bundle.folder, cache),
                    is_public ? k_file_mode : k_private_file_mode);
      }
    }
  } catch (const Error& error) {
    if (error.problems().front().kind != ProblemKind::bad_archive) {
      throw;
    }
    problem.details.emplace_back(error.what());
  }
  for (const auto& [member, piece] : pieces) {
    if (const auto found = are_whole.find(member); found == are_whole.end() || !found->second) {
      problem.details.push_back(
          fmt::format("{}: {}{}", found == are_whole.end() ? "missing" : "damaged", member,
                      piece.title.empty() ? "" : " (" + piece.title + ")"));
    }
  }
  if (!problem.details.empty()) {
    throw Error(problem);
  }
  return bundle;
}

}  // namespace provision::lock
