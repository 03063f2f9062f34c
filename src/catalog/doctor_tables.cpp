// This file lists the columns of the tables in catalog/doctor.yaml.
#include "catalog/tables.hpp"

namespace provision::stack {

using namespace recipe::shapes;

std::vector<Table> doctor_tables(const recipe::Shape& framework) {
  const recipe::Shape texts = one_or_list(text());
  return {
      {"python_clashes",
       {"id", "framework", "package", "family"},
       {required("id", text(), "The finding."), required("framework", framework, "What is broken."),
        required("versions", range_shape(), "Of the framework."),
        key("family", choice({"linux", "windows"}), "Where it holds. Default: on both."),
        key("channel", text(), "The conda channel whose builds it hits. Default: the wheels."),
        required("package", text(), "What breaks it."),
        required("from", range_shape(), "The versions of that package that do."),
        required("pin", text(), "What to install in their place."),
        key("unless", text(), "NAME=VALUE of a variable that avoids the fault.")}},
      {"quirks",
       {"name"},
       {required("name", text(), "What a check asks for."),
        key("versions", range_shape(), "The releases that have it."),
        key("names", list(text()), "The packages, files or hosts that it is about.")}},
      {"mends",
       {"name"},
       {required("name", text(), "What a check asks for."),
        required("findings", list(text()), "The findings that it can be a part of fixing."),
        required("resources", list(map(map(either({text(), list(text()), map(texts)})))),
                 "As in a recipe, with <words>.")}},
  };
}

}  // namespace provision::stack
