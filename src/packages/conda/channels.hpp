#pragma once

#include "engine/context.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/transaction.hpp"

// How conda is told of channels. One with credentials goes by a made-up name, which a private
// settings file defines, since any user can read a command line.
namespace provision {

// A name stays a name unless a mirror covers it, so that the user's channel_alias still counts.
std::string reach_channel(const std::string& channel, ToolEnvironment& tools);
bool has_credentials(const std::string& address);
bool has_private_channel(const CondaTransaction& transaction, ToolEnvironment& tools);

// The arguments that name the transaction's channels, and no others.
Strings channel_arguments(const CondaTransaction& transaction, ToolEnvironment& tools);
// The same for a command that needs no channel. conda's plug-ins would ask each configured one.
Strings no_channel_arguments(const CondaTool& tool);
// Defines the made-up names for `command`.
void define_private_channels(Command& command, const CondaTransaction& transaction,
                             const User& user, ToolEnvironment& tools);
// `history` with the channels in place of their made-up names, less their credentials.
std::string without_made_up_channels(std::string history, const CondaTransaction& transaction);

// The channel of an installed package, with no mirror. Empty if that cannot be used as it is.
std::string former_channel(const host::FileView& files, const CondaRecord& record,
                           const ToolEnvironment& tools);

// Whether the tool would write a credential into its package cache.
bool caches_credentials(const CondaTransaction& transaction, ToolEnvironment& tools);

}  // namespace provision
