#pragma once

#include "host/file_view.hpp"
#include "model/facts.hpp"

namespace provision::host {

// Reads files only. For an `image`, nothing of the running machine counts: not its kernel, cards
// or driver, nor that it is WSL or a container.
// It is for a container only `for_container`.
Facts gather_facts(const FileView& files, bool image, bool for_container = false);

}  // namespace provision::host
