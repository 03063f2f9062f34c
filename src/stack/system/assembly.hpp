#pragma once

#include "stack/stack.hpp"
#include "stack/system/offers.hpp"

namespace provision::stack {

// The resources of a stack's system side, as they are gathered.
class Assembly {
 public:
  Assembly(Selection& for_selection, const Request& of_request, const Site& at_site);

  // The component, if it comes from there.
  [[nodiscard]] const Component* from(const std::string& source, const std::string& name) const;
  // The series of the stack's toolkit, or empty.
  [[nodiscard]] std::string cuda() const;
  // Globs on the packages that make up a Linux driver here.
  [[nodiscard]] Value driver_packages() const;
  // Whether those must stay out, even as dependencies.
  [[nodiscard]] bool forbids_driver() const;

  // Adds a resource on behalf of `component`, and returns its id: "stack:" and `name`, numbered
  // from the second use on.
  std::string add(const std::string& kind, const std::string& name, Value keys,
                  const std::string& component, const std::string& reason = {});
  // Adds the offer's packages, each with `common` keys, and returns their ids.
  Strings add_packages(const std::string& name, const Offer& offer, const Value& common,
                       const std::string& component);
  void add_repositories(const Offer& offer, const std::string& component);
  // All that an offer needs: repositories, packages that are held as one, and what follows them.
  Strings install(const std::string& name, const Offer& offer, Value common = {});

  Selection& selection;
  const Request& request;
  const Site& site;
  Target target;
  bool names_kernel;  // The recipe's own packages do.
  std::vector<Resource> resources;

 private:
  void add_repository(const Value& row, const std::string& component);

  std::map<std::string, int> m_uses;
};

// Each adds one part of the stack, if the selection has it.
void add_driver(Assembly& assembly);  // With Fabric Manager.
void add_toolkit(Assembly& assembly);

}  // namespace provision::stack
