#include "fuzz/support/target.hpp"

#include <stdexcept>

#include "catalog/catalog.hpp"

namespace provision::fuzz {

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

void require(bool holds, const char* law) {
  if (!holds) {
    throw std::logic_error(std::string("broken law: ") + law);
  }
}

std::string take_line(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

const stack::Catalog& catalog() {
  static const stack::Catalog k_built_in(std::nullopt);
  return k_built_in;
}

}  // namespace provision::fuzz
