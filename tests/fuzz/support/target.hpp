#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision::stack {
class Catalog;
}

namespace provision::fuzz {

// Gives one input to a group of parsers. Whatever it throws is a find.
using Target = void (*)(std::string_view input);

std::map<std::string, Target>& targets();

struct Registration {
  Registration(const char* name, Target target) { targets()[name] = target; }
};

// Throws what no parser catches.
void require(bool holds, const char* law);

// An Error is the one way in which a parser may turn its input down.
template <typename Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    require(!error.problems().empty(), "an Error tells of a problem");
    for (const auto& problem : error.problems()) {
      require(!problem.message.empty(), "a problem has a message");
      require(problem.position.file == nullptr || problem.position.character_column() > 0,
              "a place in a file has a column");
    }
    return false;
  }
}

template <typename Parse>
auto parsed(const Parse& parse) {
  std::optional<decltype(parse())> value;
  accepts([&] { value.emplace(parse()); });
  return value;
}

// Takes the first line off `input`.
std::string take_line(std::string_view& input);

const stack::Catalog& catalog();

}  // namespace provision::fuzz
