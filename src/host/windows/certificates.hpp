#pragma once

#include "host/windows/win32.hpp"
// These must come after windows.h.
#include <wincrypt.h>

namespace provision::host {

// A certificate may be only for mail, say. One that lists no use allows all.
bool allows_use(const CERT_CONTEXT& certificate, const char* identifier);

}  // namespace provision::host
