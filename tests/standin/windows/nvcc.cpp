// The stand-in for nvcc.exe. Its release is in the name of its toolkit's folder, such as v11.2.

#include <windows.h>

#include <cstdio>
#include <string>

int main() {
  std::string path(MAX_PATH, '\0');
  path.resize(GetModuleFileNameA(nullptr, path.data(), MAX_PATH));
  const size_t start = path.rfind("\\v") + 2;
  const std::string release = path.substr(start, path.find('\\', start) - start);
  std::printf("Cuda compilation tools, release %s, V%s.0\n", release.c_str(), release.c_str());
}
