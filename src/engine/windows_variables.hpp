#pragma once

#include "engine/machine.hpp"
#include "engine/operation.hpp"
#include "engine/projection.hpp"
#include "host/windows_settings.hpp"

namespace provision {

// The environment variables of a Windows machine, as the registry has them now, or as the steps
// of a projection will leave them.
class WindowsVariables {
 public:
  explicit WindowsVariables(const Machine& machine, const Projection* projection = nullptr)
      : m_machine(machine), m_projection(projection) {}

  // Throws an Error for a value that is not text.
  [[nodiscard]] std::optional<RegistryValue> stored(Hive hive, const std::string& name) const;
  // Returns the value that a new terminal gets. The user's value wins over the machine's, except
  // that the two Paths are joined.
  [[nodiscard]] std::optional<std::string> in_new_terminal(const std::string& name) const;
  // Returns in_new_terminal() for each variable, by its name in capitals.
  [[nodiscard]] std::map<std::string, std::string> all() const;
  // The lookup also knows the variables that Windows sets by itself, such as SystemRoot. It must
  // not outlive this object.
  [[nodiscard]] VariableLookup lookup() const;

 private:
  // `open` names the variables whose values are being expanded.
  [[nodiscard]] std::optional<std::string> merged(const std::string& name, Strings open) const;
  [[nodiscard]] VariableLookup lookup(const Strings& open) const;
  [[nodiscard]] const std::optional<RegistryValue>* projected(Hive hive,
                                                              const std::string& name) const;

  const Machine& m_machine;
  const Projection* m_projection;
};

bool is_path_variable(std::string_view name);
// Returns the variable's name in a projection and in claims.
std::string variable_key(Hive hive, std::string_view name);
// Returns the folder that one of Windows's own variables names: APPDATA, ProgramData, SystemRoot.
Path windows_folder(const Machine& machine, const std::string& variable);

// Returns the length of the stored text or of the expanded one, whichever is longer.
size_t length_of(const EditVariable& edit, const WindowsVariables& variables);
// Returns a name such as "user Path".
std::string effect_name(const EditVariable& edit);
// Returns the folders that the edit adds or removes.
Strings edited_folders(const EditVariable& edit);
// Fills in the edit's `before` and `after`, from the projection or else from the registry. Throws
// an Error if the value would grow past Windows's limit.
EditVariable worked_out(EditVariable edit, const Machine& machine, Projection& projection);

struct InstalledProgram {
  std::string name;
  std::string version;  // It is as its vendor wrote it.
};

// Returns the entries of Windows's list of installed programs that match `glob`, ignoring case.
std::vector<InstalledProgram> installed_programs(const host::RegistryView& registry,
                                                 const std::string& glob);

// Returns how that list differs from what is wanted, or empty text if it has such a program.
std::string missing_program(const WantedProgram& wanted, const host::RegistryView& registry);

}  // namespace provision
