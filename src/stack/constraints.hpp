#pragma once

#include "stack/cards.hpp"
#include "stack/indexes.hpp"
#include "stack/packages.hpp"
#include "stack/place.hpp"

// What a recipe and a machine ask of a stack, gathered by component.
namespace provision::stack {

// Who settles a component's version. Only where the recipe does may provision move it.
enum class Owner { recipe, host, system, runfile, stack };

struct Constraint {
  std::vector<Limit> limits;
  Strings first_choices;  // Versions that come before newer ones.
  Strings sources;        // The best first. Empty for a framework whose row decides.
  std::string build;
  Indexes indexes;       // Of PyTorch, where the recipe settles them.
  bool for_cpu = false;  // A framework's build without CUDA.
  std::vector<Installed> installed;
  bool provided = false;  // The stack does not install it, and only judges it.
  Owner owner = Owner::recipe;
  bool is_named = false;  // The recipe's own packages name it. Then these may hold too:
  bool is_built = false;  // conda has solved for this very build.
  bool is_wheel = false;  // NVIDIA's, which the rules take for conda's: it lies in the environment.
  bool is_loose = false;  // It stands for any version that the recipe might name.

  void loosen();
  void disown();  // As if nothing were installed.

  [[nodiscard]] bool is_fixed() const { return owner != Owner::recipe; }
  // Whether pip, and not the stack, picks among the releases that it admits.
  [[nodiscard]] bool is_left_to_pip() const {
    return provided && is_named && !is_loose && !for_cpu && sources == Strings{"pip"};
  }
  // Whether the recipe says something about its version.
  [[nodiscard]] bool is_stated() const {
    return is_left_to_pip() || (!is_loose && !(limits.empty() && build.empty()));
  }
  [[nodiscard]] bool admits(const std::string& version) const;
  [[nodiscard]] Strings mentioned(bool only_named = false) const;
  [[nodiscard]] std::string text() const;                          // "2.1", ">= 430"
  [[nodiscard]] std::string label(const std::string& name) const;  // "pytorch 2.3.1 for CUDA 11.8"
};

struct Constraints {
  const Catalog* catalog = nullptr;
  std::map<std::string, Constraint> parts;  // Components, and packages that a framework may pin.
  std::vector<WantedCard> cards;
  bool on_target = true;  // Whether what the target offers counts.
  bool needs_gpu = false;
  bool on_windows = false;       // A GPU is wanted on Windows itself.
  bool windows_driver = false;   // Likewise, or under WSL.
  std::string installed_branch;  // Of the driver. Its other releases keep its kind of module.
  Strings warnings;

  [[nodiscard]] bool has(const std::string& component) const { return parts.contains(component); }
  [[nodiscard]] bool has(Packaging packaging) const;
  [[nodiscard]] bool has_framework() const;
  [[nodiscard]] bool loads_toolkit() const;
  [[nodiscard]] bool is_framework(const std::string& component) const {
    return catalog->framework(component) != nullptr;
  }
  [[nodiscard]] Strings names() const;  // Of the parts, in the order in which they are chosen.
};

Owner owner_of(const std::string& component, const Constraint& constraint);

// The catalog's row for the target, or a null value.
const Value& platform_of(const Site& site);

}  // namespace provision::stack
