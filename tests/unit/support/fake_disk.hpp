#pragma once

#include "host/files.hpp"
#include "support/fake_drive.hpp"

namespace provision {

// Returns the files of `drive`, as root sees them. They have modes, owners, links and hard links,
// and tests/unit/host/posix/disk_contract_test.cpp holds them to what the real disk does.
//
// The fake has no mounts or nameless files, gives no meaning to ACLs or to set-id and sticky bits,
// and does not judge a link by its owner. Each lock counts as another process's.
host::Files files_on(FakeDrive& drive);

}  // namespace provision
