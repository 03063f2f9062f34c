#pragma once

#include <functional>
#include <variant>

#include "engine/effect.hpp"
#include "engine/transaction.hpp"
#include "fetch/archive_reader.hpp"
#include "fetch/cache.hpp"
#include "host/process.hpp"
#include "host/variable.hpp"
#include "util/blocks.hpp"

namespace provision {

struct Job;

// An operation as plain data, which saved plans hold and compare. Content appears as its hash.
struct OperationRecord {
  std::string type;
  std::string path;  // It is empty if the operation has no path.
  std::map<std::string, Strings> fields;

  // A field with no words is left out.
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

// A backup is a file's former content, in the state folder.
struct Backup {
  Path file;
  Sha256 sha256;
  int64_t modified = 0;
  // This hard link still has that content, and is to be joined again.
  std::optional<Path> other_name;
};

struct WriteFile {
  Path path;
  std::variant<std::string, Download, BlockEdits, Backup> content;
  Attributes attributes;
  // This program must accept the new content. "%s" stands for a copy of that content.
  Strings validate;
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
  std::string seen;  // For a tree, this is a stamp of all that was in it when the plan was made.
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

// This is an entry in Windows's list of installed programs.
struct WantedProgram {
  std::string name;     // This is a glob.
  std::string version;  // This is a range, or empty for any version.
};

// A guard tells when a command has nothing to do.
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
  std::vector<int> reboot_codes;             // These codes mean success, with a reboot needed.
  std::map<int, std::string> failure_codes;  // The vendor gives these codes these meanings.
};

struct RunCommand {
  Command command;
  Guard guard;
  std::optional<Installer> installer;  // The command runs this file, from the scratch folder.
  bool refreshes = false;  // It makes its step's files take effect, so undoing those runs it again.
  Effects effects;         // It changes these things. Their subjects say how that is undone.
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

// A step can do these things and no others. Only the executor performs them.
using Operation =
    std::variant<WriteFile, MakeFolder, MakeLink, SetAttributes, RemovePath, Unpack, RunCommand,
                 ChangePackages, Reboot, CustomOperation, EditVariable, RecordArchive>;

std::string_view type_of(const Operation& operation);
std::optional<Path> path_of(const Operation& operation);

// Returns the file's text after `edits`, or nothing where there was no file and none is needed.
// `on_change` is called with each block that changes, and with whether it was there.
std::optional<std::string> edited(const Path& path, const std::optional<std::string>& text,
                                  const BlockEdits& edits,
                                  const std::function<void(const Block&, bool)>& on_change = {});

}  // namespace provision
