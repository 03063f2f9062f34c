#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "util/path.hpp"

namespace provision::host {

// Prepares the standard streams, and returns main()'s arguments after the first, in UTF-8.
Strings start_up(int count, char** arguments);

// This is about the system that provision runs on. For the one that it provisions, ask the facts.
bool is_windows();

// An empty variable counts as unset.
std::optional<std::string> environment_variable(const std::string& name);
void set_environment_variable(const std::string& name, const std::string& value);
Path working_folder();
Path temporary_folder();
Path own_executable();
// Returns the DLLs that came with this program, and must lie beside a copy of it.
std::vector<Path> own_libraries();
// Returns whether a copy of this program would need the libraries that it was built with.
bool needs_system_libraries();
int64_t own_pid();
std::string machine_architecture();  // It is spelled as uname does.
std::string utc_timestamp();         // An example is "2026-01-31T09:30:00Z".
// Returns the distribution's bundle of certificate authorities. Windows has a store instead.
std::optional<Path> system_ca_file();
// Returns what that bundle or store holds, as PEM.
std::string system_authorities();
// Returns whether TLS, given no file of authorities, checks a server against the system's. Wine's
// does not.
bool tls_checks_by_itself();
// A library offers a name both as bytes and as wide text. This returns, as UTF-8, the form that
// loses nothing on this platform.
std::optional<std::string> name_from_libraries(const char* bytes, const wchar_t* wide);
// Names the file for a library that opens it itself. On Windows, a long path needs a prefix.
std::string name_for_libraries(const Path& path);
// Reads all of a file, pipe or device that the user names, such as a recipe; "-" is standard input.
// Throws an Error past `limit` bytes.
std::string read_input(const std::string& name, size_t limit);
// Reads the same input a piece at a time, with no limit.
void stream_input(const std::string& name, const std::function<void(std::string_view)>& sink);

enum class Stream { out, err };
// Returns false if not all was written. It does not throw, since a reader that has gone, as `head`
// does, is no reason to stop a run half-way.
bool write_output(Stream stream, std::string_view text);
bool is_terminal(Stream stream);
bool is_input_a_terminal();
// Returns whether this process has a controlling terminal, wherever its streams lead.
bool has_terminal();
void write_terminal(std::string_view text);
size_t terminal_columns();  // It measures standard error, and gives 80 if that fails.
// Reads a line from the controlling terminal, even while standard input carries something else.
std::optional<std::string> read_terminal_line();

// Returns whether a device cgroup, of either version, or the node's mode keeps this process from
// it. The device is not opened, so a broken one is not denied.
bool is_device_denied(const Path& node);
// Opens the device and closes it again, or throws an Error. A broken card may make this hang.
void try_device(const Path& node);

// Returns a number that two paths of this machine share if they lie on one file system. A path that
// cannot be reached gets its nearest ancestor's.
uint64_t file_system_of(const Path& path);

// Returns text that differs between a folder and a later one at its path. It is empty if there is
// no folder, or its file system does not tell.
std::string creation_stamp(const Path& folder);
// overlayfs recreates a folder at the first write below it, which changes its stamp. This makes
// that happen now.
void fix_creation_stamp(const Path& folder);

// Root's programs are found on this PATH, whatever the caller's is.
inline constexpr const char* k_system_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A shared library, loaded for the rest of the process's life: drivers do not unload safely.
class Library {
 public:
  // Throws an Error with the loader's reason.
  explicit Library(const std::string& name);

  // Returns null if there is no such symbol.
  [[nodiscard]] void* find(const char* symbol) const;
  // Returns the file that the loader found.
  [[nodiscard]] std::string path() const;

 private:
  void* m_handle;
};

struct Signature {
  std::string
      fault;  // Why Windows does not trust the file, as in "is not signed". Empty if it does.
  std::string name;     // The signer's common name.
  std::string subject;  // In full, as PowerShell's Get-AuthenticodeSignature shows it.
  bool revocation_checked = false;
};

// Asks Windows about the signature in a file. Without `may_use_network`, only the revocation lists
// that it already has count.
Signature read_signature(const Path& file, bool may_use_network);

}  // namespace provision::host
