#pragma once

#include "catalog/catalog.hpp"
#include "host/facts.hpp"
#include "recipe/recipe.hpp"
#include "recipe/shape.hpp"
#include "stack/system/state.hpp"

namespace provision::stack {

// This is an installed package of PyTorch's family.
struct Wheel {
  std::string version;  // pip has "2.10.0" from PyPI, and "2.10.0+cu126" from PyTorch's index.
  std::string tag;  // The tag names the build, as "cu128" or "cpu" does. It is empty if unknown.
};

// This is a component that is there already.
struct Installed {
  std::string component;
  std::string version;
  std::string from;
  std::string build;                    // It is built for this toolkit, if that is known.
  std::map<std::string, Wheel> wheels;  // For PyTorch from pip, these are torch and its pairs.
  Strings gpu_wheels;  // Under `gpu: none`, these serve only its build for CUDA, and have to go.
};

struct Request {
  Value stack;
  std::vector<Resource> resources;  // These are the recipe's own.
  std::string recipe_name;
  Path folder;                       // The stack's relative paths start here.
  Strings upgrades;                  // These are chosen afresh, whatever is installed.
  std::vector<Installed> installed;  // The facts tell of the driver and system toolkits.
  SystemState system;
  bool is_for_lock = false;  // A lock's choices must serve other machines too.
  bool is_preview = false;
  std::string system_python;  // This is the series of /usr/bin/python3, if a venv may use it.
  std::string today;          // Without it, the catalog's date stands for today.
};

struct Choice {
  std::string component;
  std::string version;
  std::string from;
  std::string reason;
  std::string remark;      // It continues the reason, as ", built without CUDA" does.
  bool is_judged = false;  // The recipe's own packages install it. Its version is their range.
  bool for_cpu = false;    // The framework's build has no CUDA.
  bool is_named = false;   // The recipe names this version.

  [[nodiscard]] std::string why() const { return reason + remark; }
};

// A look-up names a derived table whose source may know more of a component than the catalog.
struct LookUp {
  std::string component;
  std::string table;
  bool is_open = false;  // The recipe admits releases after the table's last.
  // These are set if the stack itself is to install a release that the table lacks.
  std::string lacking;
  std::function<bool(const std::string& version)> admits;
  Position position;
};

struct Advisory {
  std::string component;
  std::string kind;  // It is "below-floor" or "branch-ended".
  std::string version;
  std::string take;  // It is empty if no release helps.
  std::string text;
};

// This is a stack with nothing left open, and the resources that build it.
struct Resolution {
  std::vector<Choice> choices;
  std::vector<Resource> resources;  // The stack's come before the recipe's own.
  Strings warnings;
  Strings open_ranges;  // These `warnings` say that the installer may choose an unfit release.
  bool needs_gpu = false;
  Strings standing;  // These components serve as they are, so `resources` does not make them.
  // Under `gpu: true`, these frameworks of the recipe's packages must use the GPU.
  Strings own_frameworks;
  // These describe a system toolkit.
  std::string toolkit_home;
  Strings library_folders;
  std::vector<LookUp> look_ups;
  std::vector<Advisory> advisories;  // Only a plan knows the releases, so it fills these in.
};

recipe::Shape stack_shape(const Catalog& catalog);

// The result depends only on the arguments and on any `manifest` file that the stack names. Throws
// an Error for a stack that cannot work.
Resolution resolve(const Request& request, const Facts& facts, const Catalog& catalog);

// Returns whether some versions meet the stack's ranges. It does not say why not.
bool has_solution(const Request& request, const Facts& facts, const Catalog& catalog);

// Returns a new install of the first system that `targets` allow and the stack suits. If it suits
// none, this is the system that needs the fewest changes.
Facts best_system(const std::vector<Value>& targets,
                  const std::function<Request(const Facts&)>& request_on, const Catalog& catalog);

// Returns a new install of each system of the catalog that `targets` allow.
std::vector<Facts> allowed_systems(const std::vector<Value>& targets, const Catalog& catalog);

}  // namespace provision::stack
