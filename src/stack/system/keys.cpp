#include "engine/keys.hpp"

#include "stack/system.hpp"

namespace provision::stack {
namespace {

using namespace recipe::shapes;

void check_folder(const std::string& folder) {
  if (!Path::is_absolute(folder) || Path(folder).is_root()) {
    throw Error("'" + folder + "' cannot take a tarball's files",
                "give a folder of its own, by a path that starts with / or a drive");
  }
}

std::vector<recipe::Shape> tarball_keys(const std::string& component) {
  if (component != "cuda" && component != "cudnn" && component != "tensorrt") {
    return {};
  }
  std::vector<recipe::Shape> keys{
      key("manifest", text(), "A redistribution manifest in NVIDIA's format, as a file."),
      key("to", text(check_folder), "The folder that tarballs are unpacked into.")};
  if (component == "cuda") {
    keys.push_back(key("parts", one_or_list(word("a part's name", "_")),
                       "The manifest's parts to take. Default: the compiler and the libraries."));
    return keys;
  }
  append(keys, {key("file", text(), "A copy of the tarball that was downloaded by hand."),
                key("url", url_shape(), "The tarball's address, in place of the catalog's."),
                key("sha256", sha256_shape(), "The hash of a tarball that the catalog lacks.")});
  return keys;
}

}  // namespace

std::vector<recipe::Shape> system_keys(const std::string& component) {
  std::vector<recipe::Shape> keys = tarball_keys(component);
  if (component == "driver") {
    keys = {key("url", url_shape(), "On Windows: the installer's address."),
            key("file", text(), "On Windows: a copy of the installer."),
            key("sha256", sha256_shape(), "Its hash, in place of NVIDIA's signature.")};
  }
  if (component == "cuda") {
    keys.push_back(
        key("paths", choice({"system", "shell", "none"}),
            "Whose shells find a system toolkit: everyone's (default), the user's, or none."));
  }
  return keys;
}

}  // namespace provision::stack
