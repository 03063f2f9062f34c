#pragma once

#include "engine/context.hpp"
#include "engine/transaction.hpp"

// These are conda's and pip's packages that are on record, but have lost files.
namespace provision {

struct Damage {
  PackageChange package;  // It goes from its version to the same.
  Path lost;              // This is one of those files.
  std::string finding;    // It is empty if the loss is all that there is to say.
};

// Byte code does not count, since Python makes it anew.
std::optional<Path> first_missing(const std::vector<Path>& paths, const host::FileView& files);

// Has the step first install them again, but for those that it changes anyway.
void add_reinstall(Step& step, Context& context, const Transaction& transaction,
                   const std::vector<Damage>& damages, const Path& folder);

}  // namespace provision
