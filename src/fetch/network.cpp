#include "fetch/network.hpp"

#include "util/redact.hpp"

namespace provision {
namespace {

std::string_view without_last_slashes(std::string_view address) {
  // Trailing slashes go, but not the two that end a scheme, as in "file://".
  while (address.ends_with('/') && !address.ends_with("://")) {
    address.remove_suffix(1);
  }
  return address;
}

bool lies_below(std::string_view url, std::string_view prefix) {
  return url.starts_with(prefix) &&
         (url.size() == prefix.size() || contains("/?#", url.substr(prefix.size(), 1)));
}

}  // namespace

std::string Network::mirrored(std::string_view url) const {
  std::string result(url);
  size_t longest = 0;
  for (const auto& mirror : mirrors) {
    const std::string_view from = without_last_slashes(mirror.from);
    if (from.size() > longest && lies_below(url, from)) {
      longest = from.size();
      result = std::string(without_last_slashes(mirror.to)).append(url.substr(longest));
    }
  }
  return result;
}

std::string Network::unmirrored(std::string_view text) const {
  std::vector<Mirror> forms;
  for (const auto& mirror : mirrors) {
    const std::string from(without_last_slashes(mirror.from));
    const std::string to(without_last_slashes(mirror.to));
    // Tools often leave the login or the token out of what they record, or hide them.
    for (const auto& form : {to, hide_credentials(to), redact(to)}) {
      append(forms, {{from, form}, {from, without_login(form)}, {from, without_credentials(form)}});
    }
  }
  std::ranges::stable_sort(forms, std::greater<>(),
                           [](const Mirror& each) { return each.to.size(); });
  std::string result;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(forms, [&](const Mirror& each) {
      return text.starts_with(each.to) && !is_word(text.substr(each.to.size(), 1), ".:_-%*");
    });
    result += found != forms.end() ? found->from : text.substr(0, 1);
    text.remove_prefix(found != forms.end() ? found->to.size() : 1);
  }
  return result;
}

}  // namespace provision
