// The stand-in for NVIDIA's installers on Windows. Its parts are the folders of C:\stand-ins\NAME,
// where NAME is its own file's, and each is laid over C:\. Like the real one, it installs the parts
// that its arguments name, or else all of them. A part's setup.reg is imported, and the driver asks
// for a reboot.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

namespace fs = std::filesystem;

namespace {

// mingw's fs::copy takes any two folders of a drive for the same one.
void lay_over_drive(const fs::path& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path target = R"(C:\)" / entry.path().lexically_relative(folder);
    if (entry.is_regular_file()) {
      fs::create_directories(target.parent_path());
      fs::remove(target);
      fs::copy_file(entry.path(), target);
    }
  }
}

}  // namespace

int main(int count, char** words) {
  constexpr int k_would_wait_for_a_click = 2;
  constexpr int k_failed = 3;
  const fs::path name = fs::path(words[0]).stem();
  const std::set<std::string> arguments(words + 1, words + count);
  std::ofstream(R"(C:\setup.log)", std::ios::app) << name.string() << '\n';
  if (!arguments.contains("-s")) {
    return k_would_wait_for_a_click;
  }
  const bool takes_all =
      std::ranges::all_of(arguments, [](const std::string& word) { return word.starts_with('-'); });
  bool needs_reboot = false;
  for (const auto& entry : fs::directory_iterator(R"(C:\stand-ins)" / name)) {
    const fs::path& part = entry.path();
    if (!takes_all && !arguments.contains(part.filename().string())) {
      continue;
    }
    lay_over_drive(part / "files");
    const fs::path keys = part / "setup.reg";
    // NOLINTNEXTLINE(bugprone-command-processor): the tests choose the path.
    if (fs::exists(keys) && std::system(("reg import " + keys.string()).c_str()) != 0) {
      return k_failed;
    }
    needs_reboot = needs_reboot || part.filename() == "Display.Driver";
  }
  return needs_reboot ? 1 : 0;
}
