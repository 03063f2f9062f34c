#include "model/operation.hpp"

#include <array>

namespace provision {

std::string_view type_of(const Operation& operation) {
  constexpr std::array<std::string_view, std::variant_size_v<Operation>> k_names{
      "write", "make_directory", "link",   "set_attributes", "remove",   "unpack",
      "run",   "packages",       "reboot", "build_module",   "registry", "record_archive"};
  return k_names.at(operation.index());
}

std::optional<Path> path_of(const Operation& operation) {
  if (const auto* unpack = std::get_if<Unpack>(&operation)) {
    return unpack->layout.destination;
  }
  if (const auto* packages = std::get_if<ChangePackages>(&operation)) {
    const auto* conda = std::get_if<CondaTransaction>(&packages->transaction);
    return conda != nullptr ? std::optional(conda->prefix) : std::nullopt;
  }
  return std::visit(
      [](const auto& each) -> std::optional<Path> {
        if constexpr (requires { each.path; }) {
          return each.path;
        } else {
          return std::nullopt;
        }
      },
      operation);
}

std::optional<std::string> edited(const Path& path, const std::optional<std::string>& text,
                                  const BlockEdits& edits) {
  std::string result = text.value_or("");
  for (const auto& block : edits.blocks) {
    try {
      result = with_block(result, block);
    } catch (const Error& error) {
      Problem problem = error.problems().front();
      problem.message = "cannot edit " + path.str() + ": " + problem.message;
      throw Error(problem);
    }
  }
  return text || !result.empty() ? std::optional(result) : std::nullopt;
}

}  // namespace provision
