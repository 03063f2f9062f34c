#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace provision {

// This file of the source tree is compiled in. A NUL follows its content.
struct EmbeddedFile {
  std::string_view name;  // The name is relative to the tree's top: "catalog/cuda.yaml".
  std::string_view content;
};

const std::vector<EmbeddedFile>& embedded_files();

inline std::optional<std::string_view> find_embedded(std::string_view name) {
  for (const auto& file : embedded_files()) {
    if (file.name == name) {
      return file.content;
    }
  }
  return std::nullopt;
}

}  // namespace provision
