#pragma once

#include <string>

namespace provision::host {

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

}  // namespace provision::host
