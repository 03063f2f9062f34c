// A conda or pip file, under the name on its first line, which also stands for each file that it
// includes; and the same text as a marker.

#include "fuzz/support/target.hpp"
#include "import/completion.hpp"
#include "import/import.hpp"
#include "util/encoding.hpp"
#include "util/versions/pep508_marker.hpp"

namespace provision::fuzz {
namespace {

void check_marker(std::string_view text) {
  accepts([&] {
    const auto unaided = versions::evaluate_marker(text, {});
    const auto known = versions::evaluate_marker(text, {{"python_version", "3.11"}});
    require(!unaided || unaided == known, "knowing more does not change a marker's answer");
  });
}

void fuzz_imports(std::string_view input) {
  const std::string name = take_line(input);
  check_marker(input);
  const auto draft = parsed([&] {
    const auto file =
        std::make_shared<const SourceFile>(SourceFile{name, decode_text(name, input)});
    return draft::import_file(
        {file, Path("/project")}, [&](const Path&) { return std::string(input); },
        {.own_python = "3.11"}, catalog());
  });
  if (draft) {
    require(draft::recipe_of(*draft).name == draft->name, "an imported recipe reads back");
  }
}

const Registration k_imports("imports", fuzz_imports);

}  // namespace
}  // namespace provision::fuzz
