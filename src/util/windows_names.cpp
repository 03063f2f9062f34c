#include "util/windows_names.hpp"

#include <array>

#include "util/encoding.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

// The small letters of a range are `step` apart, and each is `distance` above its capital.
struct SmallLetters {
  unsigned first;
  unsigned last;
  unsigned step;
  unsigned distance;
};

// Each of these letters takes two bytes in UTF-8, as does its capital.
constexpr std::array<SmallLetters, 12> k_small_letters{{
    {0x0E0, 0x0F6, 1, 32},
    {0x0F8, 0x0FE, 1, 32},
    {0x101, 0x12F, 2, 1},
    {0x133, 0x137, 2, 1},
    {0x13A, 0x148, 2, 1},
    {0x14B, 0x177, 2, 1},
    {0x17A, 0x17E, 2, 1},
    {0x3B1, 0x3C1, 1, 32},
    {0x3C3, 0x3CB, 1, 32},
    {0x430, 0x44F, 1, 32},
    {0x450, 0x45F, 1, 80},
    {0x48B, 0x4BF, 2, 1},
}};

unsigned capital_of(unsigned letter) {
  for (const auto& range : k_small_letters) {
    if (letter >= range.first && letter <= range.last && (letter - range.first) % range.step == 0) {
      return letter - range.distance;
    }
  }
  return letter;
}

// An extension does not help: NUL.txt is the device too.
bool is_device(std::string_view name) {
  const std::string stem = fold_case(trim(name.substr(0, name.find('.'))));
  if (stem.starts_with("COM") || stem.starts_with("LPT")) {
    const std::string number = stem.substr(3);
    return (number.size() == 1 && parse_number(number)) || includes(Strings{"¹", "²", "³"}, number);
  }
  return includes(Strings{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem);
}

}  // namespace

bool is_drive_letter(char c) {
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

std::string fold_case(std::string_view text) {
  std::string folded(text);
  for (size_t at = 0; at < folded.size(); ++at) {
    if (const char lead = text[at]; lead >= 'a' && lead <= 'z') {
      folded[at] = static_cast<char>(lead - 'a' + 'A');
    } else if (static_cast<unsigned char>(lead) >= 0x80) {
      if (const auto letter = first_character(text.substr(at))) {
        folded.replace(at, letter->length, utf8_of(capital_of(letter->code)));
      }
    }
  }
  return folded;
}

std::string windows_name_fault(std::string_view name) {
  if (name.empty()) {
    return "is empty";
  }
  if (contains(name, ":")) {
    return "has a colon, which names a drive or a stream";
  }
  for (const char c : name) {
    if (static_cast<unsigned char>(c) < ' ' || contains(R"(<>"/\|?*)", {&c, 1})) {
      return "has the character '" + printable({&c, 1}) + "'";
    }
  }
  if (name.ends_with('.') || name.ends_with(' ')) {
    return "ends with a dot or a space, which Windows drops";
  }
  return is_device(name) ? "is a device's name" : "";
}

}  // namespace provision
