#include "host/dll_folders.hpp"

#include "util/path_list.hpp"

namespace provision::host {
namespace {

// This reaches NVIDIA GPU Computing Toolkit\CUDA\v11.2\extras\CUPTI\lib64.
constexpr int k_depth = 6;

// Only these are entered, so that no toolkit's thousands of headers and samples are listed.
bool may_lead_to_dlls(const std::string& name) {
  static const Strings k_globs =
      split_words("nvidia nvidia?gpu* cuda* cudnn* tensorrt* v?.* v??.* 1?.? bin x64 extras cupti");
  return std::ranges::any_of(
      k_globs, [&](const std::string& glob) { return matches_glob(glob, to_lower(name)); });
}

void gather(const Probe& probe, const Path& folder, int depth, Strings& found) {
  const Strings names = probe.list(folder.str());
  if (std::ranges::any_of(names, [](const std::string& name) { return name.ends_with(".dll"); })) {
    found.push_back(folder.str());
  }
  const std::string own_name = to_lower(folder.name());
  for (const auto& name : depth > 0 ? names : Strings{}) {
    const bool holds_libraries = (own_name == "cupti" && name == "lib64") ||
                                 (own_name.starts_with("tensorrt") && name == "lib");
    if ((holds_libraries || may_lead_to_dlls(name)) &&
        probe.type((folder / name).str()) == FileType::directory) {
      gather(probe, folder / name, depth - 1, found);
    }
  }
}

}  // namespace

Strings folders_on_path(const std::string& path) {
  Strings folders;
  for (const auto& spelled : split_path_list(path)) {
    const std::string entry = replace_all(trim(spelled), "\"", "");
    if (Path::is_absolute(entry) && Path(entry).is_windows()) {
      folders.push_back(Path(entry).str());
    }
  }
  return folders;
}

Strings searched_folders(const std::string& system_root, const std::string& path) {
  const std::string root = system_root.empty() ? R"(C:\Windows)" : system_root;
  return folders_on_path(root + R"(\System32;)" + root + ";" + path);
}

Strings usual_dll_folders(const Probe& probe, const Path& home) {
  Strings found;
  for (const auto& top : {Path(R"(C:\Program Files)"), Path(R"(C:\tools)"), Path(R"(C:\)"), home,
                          home / "Downloads"}) {
    gather(probe, top, k_depth, found);
  }
  return found;
}

}  // namespace provision::host
