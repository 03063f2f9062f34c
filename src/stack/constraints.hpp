#pragma once

#include "stack/cards.hpp"
#include "stack/indexes.hpp"
#include "stack/packages.hpp"
#include "stack/place.hpp"

// These types hold what a recipe and a machine ask of a stack, by component.
namespace provision::stack {

// The owner settles a component's version. provision may change it only if the recipe owns it.
enum class Owner { recipe, host, system, runfile, stack, compat };

struct Constraint {
  std::vector<Limit> limits;
  Strings first_choices;  // These versions are tried before newer ones.
  Strings sources;        // The best comes first. It is empty if a framework's row decides.
  std::string build;
  Indexes indexes;       // They serve PyTorch, and are set if the recipe settles them.
  bool for_cpu = false;  // The framework's build has no CUDA.
  std::vector<Installed> installed;
  bool provided = false;  // The stack does not install it, and only judges it.
  Owner owner = Owner::recipe;
  bool is_named = false;  // The recipe's own packages name it. Only then may the next two hold.
  bool is_built = false;  // conda has solved for this very build.
  // It is a wheel of NVIDIA's. It lies in the environment, so the rules treat it as conda's.
  bool is_wheel = false;
  bool is_any_version = false;  // It stands for any version that the recipe might name.
  bool is_latest = false;  // The recipe says `latest`, and so prefers no branch for its support.

  void allow_any_version();
  void disown();  // Forgets what is installed.

  [[nodiscard]] bool is_fixed() const { return owner != Owner::recipe; }
  // Returns whether pip, and not the stack, picks among the releases that it admits.
  [[nodiscard]] bool is_left_to_pip() const {
    return provided && is_named && !is_any_version && !for_cpu && sources == Strings{"pip"};
  }
  // Returns whether the recipe says something about its version.
  [[nodiscard]] bool is_stated() const {
    return is_left_to_pip() || (!is_any_version && !(limits.empty() && build.empty()));
  }
  [[nodiscard]] bool admits(const std::string& version) const;
  [[nodiscard]] Strings mentioned(bool only_named = false) const;
  [[nodiscard]] std::string text() const;  // Returns "2.1" or ">= 430".
  // Returns text such as "pytorch 2.3.1 for CUDA 11.8".
  [[nodiscard]] std::string label(const std::string& name) const;
};

struct Constraints {
  const Catalog* catalog = nullptr;
  // The parts are components, and packages that a framework may pin.
  std::map<std::string, Constraint> parts;
  std::vector<WantedCard> cards;
  bool on_target = true;  // If this is false, the target's offers are ignored.
  bool needs_gpu = false;
  bool on_windows = false;      // A GPU is wanted on Windows itself.
  bool windows_driver = false;  // The driver is Windows's, as it is under WSL too.
  // Other releases of this driver branch keep the installed kind of kernel module.
  std::string installed_branch;
  std::string arch;
  std::string today;
  const Value* compat = nullptr;  // This row of `cuda_compat` stands for the host's driver.
  Strings warnings;

  [[nodiscard]] bool has(const std::string& component) const { return parts.contains(component); }
  [[nodiscard]] bool has(Packaging packaging) const;
  [[nodiscard]] bool has_framework() const;
  [[nodiscard]] bool loads_toolkit() const;
  [[nodiscard]] bool is_framework(const std::string& component) const {
    return catalog->framework(component) != nullptr;
  }
  [[nodiscard]] Strings names() const;  // Returns the parts in the order in which they are chosen.
};

Owner owner_of(const std::string& component, const Constraint& constraint);

// Returns the catalog's row for the target, or a null value.
const Value& platform_of(const Site& site);

// Returns the series of the Python that the target brings, or empty text if that is not known.
std::string system_python_of(const Request& request, const Site& site);

}  // namespace provision::stack
