#include "packages/conda/channels.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/system.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

constexpr std::string_view k_settings_folder = "conda-settings";

std::string made_up_channel(size_t index) {
  return fmt::format("provision-channel-{}", index + 1);
}

// The variable names only one file or folder, so the user's own settings are copied beside ours.
void copy_own_settings(const std::string& variable, const User& user, ToolEnvironment& tools) {
  const auto value =
      tools.machine().runs_as(user) ? host::environment_variable(variable) : std::nullopt;
  if (!value || !Path::is_absolute(*value)) {
    return;
  }
  const host::FileView& files = tools.machine().files(user);
  const Path place(*value);
  const auto copy = [&](const Path& file, const std::string& name) {
    if (files.follow(file).type == FileType::regular) {
      tools.put(user, fmt::format("{}/own-{}", k_settings_folder, name),
                files.read(file).value_or(""));
    }
  };
  if (files.follow(place).type != FileType::directory) {
    copy(place, "settings.yml");
    return;
  }
  for (const auto& name : files.list(place)) {
    copy(place / name, name);
  }
}

}  // namespace

std::string reach_channel(const std::string& channel, ToolEnvironment& tools) {
  if (contains(channel, "://")) {
    return tools.reach(channel);
  }
  const std::string url = channel == "defaults" ? "https://repo.anaconda.com/pkgs/main"
                                                : "https://conda.anaconda.org/" + channel;
  const std::string address = tools.reach(url);
  return address == url ? channel : address;
}

bool has_credentials(const std::string& address) {
  return contains(address, "://") && (hide_credentials(address) != address ||
                                      (!address.starts_with("file:") && contains(address, "/t/")));
}

bool has_private_channel(const CondaTransaction& transaction, ToolEnvironment& tools) {
  return std::ranges::any_of(transaction.channels, [&](const std::string& channel) {
    return has_credentials(reach_channel(channel, tools));
  });
}

Strings channel_arguments(const CondaTransaction& transaction, ToolEnvironment& tools) {
  Strings arguments{"--override-channels"};
  for (size_t i = 0; i < transaction.channels.size(); ++i) {
    const std::string address = reach_channel(transaction.channels[i], tools);
    append(arguments, {"--channel", has_credentials(address) ? made_up_channel(i) : address});
  }
  return arguments;
}

Strings no_channel_arguments(const CondaTool& tool) {
  return tool.is_mamba ? Strings{} : Strings{"--override-channels", "--channel", "local"};
}

void define_private_channels(Command& command, const CondaTransaction& transaction,
                             const User& user, ToolEnvironment& tools) {
  nlohmann::json channels;
  for (size_t i = 0; i < transaction.channels.size(); ++i) {
    if (const std::string address = reach_channel(transaction.channels[i], tools);
        has_credentials(address)) {
      channels[made_up_channel(i)].push_back(address);
    }
  }
  if (channels.empty()) {
    return;
  }
  const std::string variable = transaction.tool.is_mamba ? "MAMBARC" : "CONDARC";
  copy_own_settings(variable, user, tools);
  const nlohmann::json settings{{"custom_multichannels", channels}};  // JSON is valid YAML.
  command.environment[variable] =
      tools.put(user, fmt::format("{}/private-channels.yml", k_settings_folder), settings.dump(1))
          .parent()
          .str();
}

std::string without_made_up_channels(std::string history, const CondaTransaction& transaction) {
  for (size_t i = 0; i < transaction.channels.size(); ++i) {
    const std::string channel = hide_credentials(without_credentials(transaction.channels[i]));
    for (const char* next : {"/", " "}) {
      history = replace_all(history, made_up_channel(i) + next, channel + next);
    }
  }
  return history;
}

std::string former_channel(const host::FileView& files, const CondaRecord& record,
                           const ToolEnvironment& tools) {
  // conda and mamba each have their own way to hide a token.
  const std::string recorded = replace_all(
      replace_all(conda_channel_of(files, record), "/t/<TOKEN>", "/t/***"), "/t/*****", "/t/***");
  const std::string channel = without_login(tools.unreach(recorded));
  return contains(channel, "://") && !contains(channel, "***") ? channel : "";
}

// mamba hides a login and a /t/TOKEN by itself, and conda hides nothing there.
bool caches_credentials(const CondaTransaction& transaction, ToolEnvironment& tools) {
  return std::ranges::any_of(transaction.channels, [&](const std::string& channel) {
    const std::string address = reach_channel(channel, tools);
    return has_credentials(transaction.tool.is_mamba ? without_credentials(address) : address);
  });
}

}  // namespace provision
