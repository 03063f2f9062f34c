#pragma once

#include "catalog/catalog.hpp"
#include "fetch/transfer.hpp"
#include "packages/pip/requirement.hpp"

namespace provision::derive {

using Rows = std::vector<Value>;

struct Wheel {
  std::string name;
  std::string url;
  std::string identity;  // It differs if the file does.
  std::string version;   // It keeps a tag such as +cu126.
  std::string arch;
  std::string glibc;
  std::string python;  // This is its series, or the lowest that it takes.
  bool takes_later_pythons = false;
};

// This is a final release that has wheels for Linux, and has not been yanked.
struct Release {
  std::string version;  // It has three numbers at most, so that 0.9.0.1 counts as 0.9.0.
  std::vector<Wheel> wheels;

  // Returns the wheel of its last build and newest Python, or null.
  [[nodiscard]] const Wheel* wheel_for(std::string_view arch) const;
  [[nodiscard]] std::string pythons() const;  // Returns a range.
};

// These are the versions on the pages of the projects that a table is about.
struct Seen {
  Strings listed;
  Strings offered;        // These have a file that has not been yanked.
  bool is_whole = false;  // The index has no others.
};

// This is what a wheel says of itself.
struct Contents {
  Strings requirements;
  std::map<std::string, std::string> files;

  // Returns the version after `sign` in the first requirement whose name matches, or empty text.
  [[nodiscard]] std::string bound(const Strings& globs, std::string_view sign) const;
  [[nodiscard]] std::optional<PipRequirement> requirement(const Strings& globs) const;
  [[nodiscard]] std::string file(const std::string& name) const;
};

// A Reader reads the sources for one table. What it cannot read of single wheels goes into
// `problems`, and anything else is an Error.
class Reader {
 public:
  Reader(const stack::Catalog& of_catalog, Network network, fetch::Deadline deadline)
      : catalog(of_catalog), m_network(std::move(network)), m_deadline(deadline) {}

  [[nodiscard]] std::string address_of(const std::string& source) const;
  [[nodiscard]] std::string text(const std::string& url) const;
  // Reads the project's page in the index of that source. The oldest release comes first. The
  // versions of a project that only goes with the table's own are not `seen`.
  std::vector<Release> releases(const std::string& source, const std::string& project,
                                bool is_own = true);
  // Reads each wheel's metadata and those files, unless the cache has them. The key is its name.
  std::map<std::string, Contents> contents(const std::vector<const Wheel*>& wheels,
                                           const Strings& files);

  const stack::Catalog& catalog;
  bool keeps_known = false;  // Releases that have a row are not read again.
  Strings problems;
  Strings notes;
  Seen seen;

 private:
  Network m_network;
  fetch::Deadline m_deadline;
};

// Each returns the whole of its table, from what the sources say and the rows that it has now.
Rows derive_cuda(Reader& reader, const Rows& known);
Rows derive_cudnn(Reader& reader, Rows known);
Rows derive_pytorch(Reader& reader, Rows known);
Rows derive_pytorch_builds(Reader& reader, Rows known);
Rows derive_tensorflow(Reader& reader, Rows known);
Rows derive_jax(Reader& reader, Rows known);
Rows derive_pci_ids(Reader& reader, const Rows& known);
Rows derive_pci_names(Reader& reader, const Rows& known);
Rows derive_product_names(Reader& reader, const Rows& known);
Rows derive_offers(Reader& reader, Rows known, const std::vector<Facts>& systems);

// Sets each release's `builds` from the table `pytorch_builds`.
void set_builds(Rows& releases, const stack::Catalog& catalog);

// These helpers serve the tables of releases.

// Empty text gives a null value, which a row leaves out.
Value text_if_any(const std::string& text);
// Returns the text between the first pair of quotes after `marker`, on that line.
std::string quoted_after(std::string_view text, std::string_view marker);
// Returns "9.3" for 9.3.0.75, and "9.10.2" for 9.10.2.21.
std::string short_version(const std::string& version);
// Every system that provision runs on has glibc 2.17, so only a later one is worth a column.
Value glibc_column(const Wheel& wheel, const stack::Catalog& catalog);
// Returns whether the release is to be read: it is in the range of derived releases, and unless all
// are read anew, `known` does not cover it.
bool needs_reading(const Release& release, const std::string& table, const Rows& known,
                   const Reader& reader);
// Adds the amendments to `rows`, and puts them in the place of all that lie within `series`.
void replace_series(Rows& known, const std::string& series, Rows rows, const std::string& table,
                    const stack::Catalog& catalog);

}  // namespace provision::derive
