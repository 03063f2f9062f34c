#pragma once

#include "app/request.hpp"
#include "doctor/machine/examine.hpp"

namespace provision {

// The machine that the flags name, and the recipe that it is held to, if any.
class Examiner {
 public:
  // Throws an Error for a recipe that cannot be read.
  Examiner(const RunRequest& request, const stack::Catalog& catalog);

  // Looks at the machine afresh each time. `activated` asks for the variables of a new terminal in
  // that conda environment, where this process's own would be out of date.
  [[nodiscard]] doctor::Examination examine(const std::optional<Path>& activated = {}) const;

 private:
  [[nodiscard]] doctor::Wanted wanted_of(const Machine& machine, Strings& notes) const;

  const RunRequest& m_request;
  const stack::Catalog& m_catalog;
  std::optional<recipe::Recipe> m_recipe;
};

}  // namespace provision
