#include "host/library.hpp"

#include "host/windows/win32.hpp"

namespace provision::host {

// A bare name is searched for as programs usually do, with the PATH last. What a DLL that is named
// by its path needs is first looked for beside it.
Library::Library(const std::string& name)
    : m_handle(LoadLibraryExW(to_wide(replace_all(name, "/", "\\")).c_str(), nullptr,
                              Path::is_absolute(name) ? LOAD_WITH_ALTERED_SEARCH_PATH : 0)) {
  if (m_handle == nullptr) {
    const int code = last_error();
    Attempt("load " + name).fail(code);
  }
}

std::string Library::path() const {
  return plain_name(read_text([this](wchar_t* buffer, DWORD size) {
    return GetModuleFileNameW(static_cast<HMODULE>(m_handle), buffer, size);
  }));
}

void* Library::find(const char* symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(m_handle), symbol));
}

}  // namespace provision::host
