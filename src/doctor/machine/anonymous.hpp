#pragma once

#include "catalog/catalog.hpp"
#include "engine/machine.hpp"

namespace provision::doctor {

// Takes user names, host names, home folders and credentials out of text that will be published.
class Anonymiser {
 public:
  // It starts with the users and the host name of that machine.
  Anonymiser(const Machine& machine, const stack::Catalog& catalog);

  // Learns more names from their places in `text`, such as /home/NAME, to hide them everywhere.
  void study(const std::string& text);
  [[nodiscard]] std::string operator()(const std::string& text) const;

 private:
  void learn(const std::string& name, const std::string& stand_in);
  void learn_host(const std::string& name);

  Strings m_common;  // These names identify nobody, and are ordinary words too.
  Strings m_public_hosts;
  Strings m_homes;
  std::vector<std::pair<std::string, std::string>> m_names;  // The longest comes first.
};

}  // namespace provision::doctor
