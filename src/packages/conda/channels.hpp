#pragma once

#include "engine/context.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/transaction.hpp"

// These functions tell conda about channels. One with credentials gets a made-up name, which a
// private settings file defines, since any user can read a command line.
namespace provision {

// A name stays a name unless a mirror covers it, so that the user's channel_alias still counts.
std::string reach_channel(const std::string& channel, ToolEnvironment& tools);
bool has_credentials(const std::string& address);
bool has_private_channel(const CondaTransaction& transaction, ToolEnvironment& tools);

// Returns the arguments that name the transaction's channels, and no others.
Strings channel_arguments(const CondaTransaction& transaction, ToolEnvironment& tools);
// Without these arguments, conda's plug-ins would contact each configured channel even for a
// command that needs none.
Strings no_channel_arguments(const CondaTool& tool);
// Defines the made-up names for `command`.
void define_private_channels(Command& command, const CondaTransaction& transaction,
                             const User& user, ToolEnvironment& tools);
// Returns `history` with each made-up name replaced by its channel, without credentials.
std::string without_made_up_channels(std::string history, const CondaTransaction& transaction);

// Returns an installed package's channel, with no mirror, or "" if that is not a usable address.
std::string former_channel(const host::FileView& files, const CondaRecord& record,
                           const ToolEnvironment& tools);

// Returns whether the tool would write a credential into its package cache.
bool caches_credentials(const CondaTransaction& transaction, ToolEnvironment& tools);

}  // namespace provision
