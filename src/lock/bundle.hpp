#pragma once

#include <functional>
#include <map>

#include "fetch/cache.hpp"
#include "util/mode.hpp"

// A tar file with all that a recipe needs. Its first member lists the others.
namespace provision::lock {

// Members, or the start of their names.
inline constexpr const char* k_bundled_lock = "provision.lock";
inline constexpr const char* k_bundled_recipes = "recipe/";
inline constexpr const char* k_bundled_catalog = "catalog/";
inline constexpr const char* k_bundled_downloads = "files/";

struct Manifest {
  struct Piece {
    Sha256 sha256;
    std::string title;  // For people.
    bool is_private =
        false;  // A source that others could not read, and so cannot once it is copied.
  };

  std::string recipe;  // Its member.
  std::map<std::string, std::string> variables;
  Strings extras;
  // Members, by the absolute paths that the recipe has for them.
  std::map<std::string, std::string> moved;
  std::map<std::string, Piece> pieces;  // By member.
};

// Throws an Error for a damaged one, or a newer format.
Manifest read_manifest(const std::string& bundle, std::string_view bytes);

class BundleWriter {
 public:
  void add_text(const std::string& member, std::string text);
  // Without a hash, the file is read for it.
  void add_file(const std::string& member, const Path& source, const std::string& title = {},
                std::optional<Sha256> sha256 = {});
  // A file that the recipe names.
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

// Whether a file that starts so is an archive, and so no recipe.
bool is_archive(std::string_view start);
bool starts_like_bundle(std::string_view start);

struct OpenBundle {
  Manifest manifest;
  Path folder;  // Holds all members but the programs and the downloads.
};

// Checks each piece, and puts the downloads in the cache. Throws an Error that names each that is
// missing or damaged. `folder_for` gets the manifest's hash.
OpenBundle open_bundle(const Path& file, const fetch::Cache& cache,
                       const std::function<Path(const std::string&)>& folder_for);

}  // namespace provision::lock
