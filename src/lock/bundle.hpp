#pragma once

#include <functional>
#include <map>

#include "fetch/cache.hpp"
#include "util/mode.hpp"

// A bundle is a tar file with all that a recipe needs. Its first member lists the others.
namespace provision::lock {

// These are the names of members, or the prefixes of their names.
inline constexpr const char* k_bundled_lock = "provision.lock";
inline constexpr const char* k_bundled_recipes = "recipe/";
inline constexpr const char* k_bundled_catalog = "catalog/";
inline constexpr const char* k_bundled_downloads = "files/";

struct Manifest {
  struct Piece {
    Sha256 sha256;
    std::string title;  // It names the piece in messages.
    // Others could not read the source, so they may not read its copy.
    bool is_private = false;
  };

  std::string recipe;  // This member holds the recipe.
  std::map<std::string, std::string> variables;
  Strings extras;
  // This maps each absolute path in the recipe to the member that holds its file.
  std::map<std::string, std::string> moved;
  std::map<std::string, Piece> pieces;  // The key is the member's name.
};

// Throws an Error for a damaged manifest or a newer format.
Manifest read_manifest(const std::string& bundle, std::string_view bytes);

class BundleWriter {
 public:
  void add_text(const std::string& member, std::string text);
  // If no hash is given, it is computed from the file.
  void add_file(const std::string& member, const Path& source, const std::string& title = {},
                std::optional<Sha256> sha256 = {});
  // Adds a file that the recipe names.
  void add_source(const std::string& member, const Path& source);
  void add_program(const Path& source, const std::string& member);
  [[nodiscard]] bool has(const Sha256& sha256) const;
  // The file appears whole or not at all. With a private source in it, it is private too.
  void write(const Path& path, Mode mode) const;

  Manifest manifest;

 private:
  std::map<std::string, std::string> m_texts;
  std::map<std::string, Path> m_files;
  Strings m_programs;
};

// Returns whether a file with these first bytes is an archive, and so not a recipe.
bool is_archive(std::string_view start);
bool starts_like_bundle(std::string_view start);

struct OpenBundle {
  Manifest manifest;
  Path folder;  // It holds all members but the programs and the downloads.
};

// Checks each piece, and puts the downloads in the cache. Throws an Error that names each that is
// missing or damaged. `folder_for` gets the manifest's hash.
OpenBundle open_bundle(const Path& file, const fetch::Cache& cache,
                       const std::function<Path(const std::string&)>& folder_for);

}  // namespace provision::lock
