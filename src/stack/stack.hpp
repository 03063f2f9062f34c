#pragma once

#include "catalog/catalog.hpp"
#include "host/facts.hpp"
#include "recipe/resource.hpp"
#include "recipe/shape.hpp"
#include "stack/system/state.hpp"

namespace provision::stack {

// An installed package of PyTorch's family.
struct Wheel {
  std::string version;  // As pip has it: "2.10.0" from PyPI, "2.10.0+cu126" from PyTorch's index.
  std::string tag;      // Its build, in either case: "cu128", "cpu". Empty if it does not say.
};

// A component that is there already.
struct Installed {
  std::string component;
  std::string version;
  std::string from;
  std::string build;                    // The toolkit that it is built for, if that is known.
  std::map<std::string, Wheel> wheels;  // Of PyTorch from pip: torch and its pairs, by name.
};

struct Request {
  Value stack;
  std::vector<Resource> resources;  // The recipe's own.
  std::string recipe_name;
  Path folder;                       // Where the stack's relative paths start.
  Strings upgrades;                  // Components that are chosen afresh, whatever is installed.
  std::vector<Installed> installed;  // The facts tell of the driver and system toolkits.
  SystemState system;
  bool is_for_lock = false;  // Then the choices must serve other machines too.
};

struct Choice {
  std::string component;
  std::string version;
  std::string from;
  std::string why;
  bool is_judged = false;  // The recipe's own packages install it. Its version is their range.
  bool for_cpu = false;    // A framework's build without CUDA.
};

// A stack with nothing left open, and the resources that build it.
struct Resolution {
  std::vector<Choice> choices;
  std::vector<Resource> resources;  // The stack's, then the recipe's own.
  Strings warnings;
  bool needs_gpu = false;
  Strings standing;  // Components that serve as they are, so that `resources` omits their making.
  Strings own_frameworks;  // Under `gpu: true`, those of the recipe's packages that must use it.
  // Of a system toolkit.
  std::string toolkit_home;
  Strings library_folders;
};

recipe::Shape stack_shape(const Catalog& catalog);

// A pure function of its arguments and of any `manifest` file that the stack names. Throws an
// Error for a stack that cannot work.
Resolution resolve(const Request& request, const Facts& facts, const Catalog& catalog);

// Whether some versions meet the stack's ranges. It does not say why not.
bool has_solution(const Request& request, const Facts& facts, const Catalog& catalog);

// A new install of the first system that `targets` allow and the stack suits; with none, of the one
// where the fewest changes fix it.
Facts best_system(const std::vector<Value>& targets,
                  const std::function<Request(const Facts&)>& request_on, const Catalog& catalog);

// A new install of each system of the catalog that `targets` allow.
std::vector<Facts> allowed_systems(const std::vector<Value>& targets, const Catalog& catalog);

}  // namespace provision::stack
