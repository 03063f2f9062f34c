#include "host/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "util/error.hpp"

namespace provision::host {

Library::Library(const std::string& name) : m_handle(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (m_handle == nullptr) {
    const char* said = dlerror();
    std::string_view reason = said != nullptr ? said : "the loader gave no reason";
    if (const std::string repeated = name + ": "; reason.starts_with(repeated)) {
      reason.remove_prefix(repeated.size());
    }
    throw Error("cannot load " + name + ": " + std::string(reason));
  }
}

std::string Library::path() const {
  const link_map* entry = nullptr;
  return dlinfo(m_handle, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "";
}

void* Library::find(const char* symbol) const {
  return dlsym(m_handle, symbol);
}

}  // namespace provision::host
