#pragma once

#include "app/request.hpp"
#include "doctor/machine/examine.hpp"

namespace provision {

// An Examiner inspects the machine that the flags name, against a recipe if one is given.
class Examiner {
 public:
  // Throws an Error for a recipe that cannot be read.
  Examiner(const RunRequest& request, const stack::Catalog& catalog);

  // Looks at the machine afresh each time. With `activated`, it uses the variables of a new
  // terminal in that conda environment, since this process's own may be out of date.
  [[nodiscard]] doctor::Examination examine(const std::optional<Path>& activated = {}) const;

 private:
  [[nodiscard]] doctor::Wanted wanted_of(const Machine& machine, Strings& notes) const;

  const RunRequest& m_request;
  const stack::Catalog& m_catalog;
  std::optional<recipe::Recipe> m_recipe;
};

}  // namespace provision
