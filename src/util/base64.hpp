#pragma once

#include <string>
#include <string_view>

namespace provision {

std::string to_base64(std::string_view text);

}  // namespace provision
