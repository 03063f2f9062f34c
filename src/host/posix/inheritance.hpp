#pragma once

#include "host/platform.hpp"

namespace provision::host {

// Takes out of this process's `variables` the secrets and credentials that `user` must not see. A
// user who ran sudo keeps their own credentials, but gets no secret variable either.
void withhold_secrets(Variables& variables, const User& user);

}  // namespace provision::host
