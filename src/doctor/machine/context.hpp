#pragma once

#include "doctor/machine/examine.hpp"
#include "doctor/machine/loader.hpp"
#include "doctor/machine/python.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "stack/cards.hpp"
#include "stack/system/target.hpp"

namespace provision::doctor {

// A fault as a check saw it. An empty `fix` or `cause` leaves the catalog's general one.
struct Fault {
  std::string id;
  Strings evidence;
  std::string fix;
  std::vector<AutoFix> auto_fixes;
  std::string cause;
};

// What the checks look at, read once, and what they have found.
class Context {
 public:
  explicit Context(const Subject& subject);

  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;
  // On the user's PATH, or first in `folders`.
  [[nodiscard]] std::optional<Path> program(const std::string& name, Strings folders = {}) const;
  [[nodiscard]] bool is_loaded(const std::string& module) const;
  // Whether the kernel and its modules are this system's own to look after.
  [[nodiscard]] bool owns_kernel() const { return !facts.wsl && !facts.container; }
  [[nodiscard]] bool wants_gpu() const { return has_card || wanted.needs_gpu; }
  [[nodiscard]] Strings driver_globs() const;
  [[nodiscard]] std::vector<const InstalledPackage*> installed(const Strings& globs) const;
  [[nodiscard]] stack::Target target() const;
  // A row of the catalog's `quirks`.
  [[nodiscard]] const Value& quirk(std::string_view name) const;
  [[nodiscard]] bool has_quirk(std::string_view name, const std::string& version) const;
  // The catalog's row for a toolkit's series. A bare major stands for its first.
  [[nodiscard]] const Value& toolkit_row(const std::string& version) const;

  void found(Fault fault);
  [[nodiscard]] bool has_found(const std::string& id) const;
  void note(const std::string& text);

  const Machine& machine;
  const stack::Catalog& catalog;
  const Wanted& wanted;
  const host::FileView& files;
  const host::FileView& user_files;
  host::Probe probe;
  host::Probe user_probe;
  bool running;  // It has a /proc or /sys to look at: this machine, or a tree with a copy of them.
  Facts facts;   // Without the cards that are kept for virtual machines.
  bool has_card = false;
  bool cuda_starts;                              // A trial has shown it.
  std::vector<host::CountedCard> counted_cards;  // By that trial.
  std::vector<stack::WantedCard> cards;
  Variables variables;
  Strings new_terminal_path;
  Loader loader;
  std::optional<Python> python;
  std::optional<DpkgDatabase> dpkg;
  Examination result;

 private:
  void find_cards();
  void find_python();
};

// "/usr/lib/libcuda.so.1 (version 535.54.03)"
std::string describe(const Library& library);
// The text with these lines, counted from 1, turned into comments.
std::string without_lines(const std::string& text, const std::vector<size_t>& lines);

}  // namespace provision::doctor
