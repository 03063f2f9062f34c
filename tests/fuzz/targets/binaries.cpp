// The input is an ELF file. It is read as a library, and also as a section of device code.

#include "inspect/binaries.hpp"

#include "fuzz/support/target.hpp"
#include "inspect/process.hpp"

namespace provision::fuzz {
namespace {

void look_up_symbols(const inspect::Elf& elf) {
  for (const auto& symbol : elf.undefined_symbols()) {
    std::ignore = elf.defines(symbol);
  }
  for (const char* name : {"launch", "cuInit", ""}) {
    std::ignore = elf.defines(inspect::Symbol(name));
  }
  std::ignore = elf.relocated_symbols();
}

void fuzz_binaries(std::string_view input) {
  auto file = std::make_shared<const host::FileInMemory>(std::string(input));
  const inspect::Binary binary(Path("/libfuzzed.so"), [&] { return file; });
  require(binary.elf.has_value() == binary.problem.empty(), "a file is read, or has a problem");
  if (binary.elf) {
    accepts([&] { look_up_symbols(*binary.elf); });
    accepts([&] { inspect::capabilities_named_in(*binary.elf); });
    std::ignore = inspect::is_below("2.36", inspect::glibc_of(*binary.elf));
  }
  if (const auto code = parsed([&] {
        return inspect::read_device_code(*file, {0, input.size()});
      })) {
    for (const auto& container : code->containers) {
      require(std::ranges::includes(code->architectures, container.first),
              "a container's architectures are among the file's");
    }
  }
}

const Registration k_binaries("binaries", fuzz_binaries);

}  // namespace
}  // namespace provision::fuzz
