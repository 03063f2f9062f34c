#pragma once

#include <functional>
#include <variant>

#include "engine/effect.hpp"
#include "engine/transaction.hpp"
#include "fetch/archive_entry.hpp"
#include "fetch/download.hpp"
#include "host/command.hpp"
#include "host/variable.hpp"
#include "util/blocks.hpp"

namespace provision {

struct Job;

// An operation as plain data, which saved plans hold and compare. Content appears as its hash.
struct OperationRecord {
  std::string type;
  std::string path;  // Empty if it has none.
  std::map<std::string, Strings> fields;

  // Leaves out a field with no words.
  void add(const std::string& name, Strings words);
  bool operator==(const OperationRecord&) const = default;
};

// Owners go by name, since an earlier step may be what creates them.
struct Attributes {
  std::optional<Mode> mode;
  std::optional<std::string> owner;
  std::optional<std::string> group;
  std::optional<ExtendedAttributes> extended;  // Only undo gives these.
};

struct BlockEdits {
  std::vector<Block> blocks;
  bool create = true;
};

// A file's former content, in the state folder.
struct Backup {
  Path file;
  Sha256 sha256;
  int64_t modified = 0;
  std::optional<Path> other_name;  // A hard link that still has that content, to be joined again.
};

struct WriteFile {
  Path path;
  std::variant<std::string, Download, BlockEdits, Backup> content;
  Attributes attributes;
  Strings validate;  // A program that must accept the new content, with "%s" for a copy of it.
  bool is_program = false;  // Without a mode, it is executable.
  bool is_private = false;  // It is copied from a file that others cannot read.
  bool in_place = false;    // Its hard links get the new content too.
};

struct MakeFolder {
  Path path;
  Attributes attributes;
};

struct MakeLink {
  Path path;
  std::string target;
  bool replace_file = false;
};

struct SetAttributes {
  Path path;
  Attributes attributes;
  bool on_a_copy = false;  // Its hard links keep their attributes.
};

struct RemovePath {
  enum class Extent { file, link, empty_folder, tree };

  Path path;
  Extent extent = Extent::file;
  std::string seen;  // For a tree, a stamp of all that was in it when the plan was made.
};

struct Unpack {
  Download archive;
  ArchiveLayout layout;
  Attributes attributes;
};

// Writes the list of an archive's files, which is not known before it has been fetched.
struct RecordArchive {
  Path path;
  Download archive;
};

// An entry in Windows's list of installed programs.
struct WantedProgram {
  std::string name;     // A glob.
  std::string version;  // A range; empty for any.
};

// What says that a command has nothing to do.
struct Guard {
  std::optional<Path> creates;
  Strings unless;
  std::optional<WantedProgram> installed;  // With `creates`, both must hold.
};

// A vendor's program, which is fetched, checked, and run from scratch space.
struct Installer {
  std::string url;
  std::optional<Sha256> sha256;  // It has this, or a signer, or both.
  std::string signer;
  std::string name;
  std::vector<int> success_codes;
  std::vector<int> reboot_codes;             // Success too, but for a reboot.
  std::map<int, std::string> failure_codes;  // What its vendor means by them.
};

struct RunCommand {
  Command command;
  Guard guard;
  std::optional<Installer> installer;  // The file in scratch space that the command names.
  bool refreshes = false;  // It spreads what its step's files say, so taking those back repeats it.
  Effects effects;         // What it changes. Their subjects say how that is undone.
};

// The run ends here, and another goes on after the next boot.
struct Reboot {};

// An operation that a kind defines for itself. `perform` gets the record.
struct CustomOperation {
  OperationRecord record;
  void (*perform)(const OperationRecord&, const Job&) = nullptr;
};

// An exact step installs `shown` and nothing else. An open one solves again, and stops at a
// removal or downgrade that is not in it.
struct ChangePackages {
  Transaction transaction;
  Solution shown;
  bool forced = false;  // No solver is asked: it returns to a known set, or completes one.
};

// All that a step can do. Only the executor performs these.
using Operation =
    std::variant<WriteFile, MakeFolder, MakeLink, SetAttributes, RemovePath, Unpack, RunCommand,
                 ChangePackages, Reboot, CustomOperation, EditVariable, RecordArchive>;

std::string_view type_of(const Operation& operation);
std::optional<Path> path_of(const Operation& operation);

// The file's text after `edits`; unset where there was no file and none is needed. `on_change`
// hears of each block that this changes, and whether it was there.
std::optional<std::string> edited(const Path& path, const std::optional<std::string>& text,
                                  const BlockEdits& edits,
                                  const std::function<void(const Block&, bool)>& on_change = {});

}  // namespace provision
