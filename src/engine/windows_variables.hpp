#pragma once

#include "engine/machine.hpp"
#include "engine/projection.hpp"

namespace provision {

// The environment variables of a Windows machine, as the registry has them now, or as the steps
// of a projection will leave them.
class WindowsVariables {
 public:
  explicit WindowsVariables(const Machine& machine, const Projection* projection = nullptr)
      : m_machine(machine), m_projection(projection) {}

  // Throws an Error for a value that is not text.
  [[nodiscard]] std::optional<RegistryValue> stored(Hive hive, const std::string& name) const;
  // What the registry gives a new terminal: the user's value over the machine's, but both Paths.
  [[nodiscard]] std::optional<std::string> in_new_terminal(const std::string& name) const;
  // The same for each variable, by its name in capitals.
  [[nodiscard]] std::map<std::string, std::string> all() const;
  // Also knows those that Windows sets by itself, such as SystemRoot. It needs this object.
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
// Its name among a projection's variables, and in claims.
std::string variable_key(Hive hive, std::string_view name);
// The folder that one of Windows's own variables names: APPDATA, ProgramData, SystemRoot.
Path windows_folder(const Machine& machine, const std::string& variable);

// The longer of the text that is stored and the one that programs get.
size_t length_of(const EditVariable& edit, const WindowsVariables& variables);
// "user Path"
std::string effect_name(const EditVariable& edit);
// Those that it adds or removes.
Strings edited_folders(const EditVariable& edit);
// `edit` with its `before` and `after`, from the projection or else from the registry as it is.
// Throws an Error if the value would grow past Windows's limit.
EditVariable worked_out(EditVariable edit, const Machine& machine, Projection& projection);

}  // namespace provision
