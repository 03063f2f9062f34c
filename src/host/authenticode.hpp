#pragma once

#include "util/path.hpp"

namespace provision::host {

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
