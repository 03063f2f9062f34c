#include "resources/keys.hpp"

#include "stack/system.hpp"

namespace provision::stack {

std::vector<recipe::Shape> system_keys(const std::string& component) {
  using namespace recipe::shapes;
  if (component == "cuda") {
    return {key("paths", choice({"system", "shell", "none"}),
                "Whose shells find a system toolkit: everyone's (default), the user's, or none.")};
  }
  if (component != "cudnn" && component != "tensorrt") {
    return {};
  }
  std::vector<recipe::Shape> keys{
      key("file", text(), "A copy of the tarball that was downloaded by hand."),
      key("url", resources::url_shape(), "The tarball's address, in place of the catalog's."),
      key("sha256", resources::sha256_shape(), "The hash of a tarball that the catalog lacks.")};
  if (component == "cudnn") {
    keys.push_back(key("manifest", text(), "NVIDIA's redistribution manifest, as a file."));
  }
  return keys;
}

}  // namespace provision::stack
