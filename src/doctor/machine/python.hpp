#pragma once

#include "catalog/catalog.hpp"
#include "host/probe.hpp"
#include "packages/conda/records.hpp"
#include "packages/pip/site_packages.hpp"

namespace provision::doctor {

struct Framework {
  std::string table;    // It is the catalog's "tensorflow", "pytorch" or "jax".
  std::string package;  // This is pip's name for it.
  std::string version;  // It has only the numbers.
  Value row;            // It is null for a release that the catalog lacks.
  std::string cuda;     // It is built for this series, if that is known.
  bool cpu_only = false;
  bool stock = false;  // Its makers' own wheel, which is what the catalog describes.

  [[nodiscard]] std::string label() const { return package + " " + version; }
};

// This class describes one interpreter and what it has installed.
class Python {
 public:
  Python(const host::FileView& files, const Path& interpreter, const User& user, bool user_site,
         const stack::Catalog& catalog);

  [[nodiscard]] const Framework* framework(std::string_view table) const;
  // Returns the version's numbers, from pip's records or else conda's, or "" if it is not
  // installed.
  [[nodiscard]] std::string version_of(const std::string& package) const;
  [[nodiscard]] bool is_from_conda(const std::string& package) const;
  // Returns the value of a name in a package's version.py, without quotes.
  [[nodiscard]] std::string setting(const std::string& package, const std::string& name) const;
  // Returns the folders of NVIDIA's wheels beside `package`, such as nvidia/cudnn/lib for "lib".
  [[nodiscard]] Strings wheel_folders(const std::string& package, const std::string& part) const;

  Path program;
  bool has_user_site;
  std::optional<Path> conda_prefix;
  CondaRecords conda;
  SitePackages site;
  std::vector<Framework> frameworks;

 private:
  [[nodiscard]] Framework framework_of(const std::string& table, const std::string& package,
                                       const stack::Catalog& catalog) const;
  void add_tensorflow(const stack::Catalog& catalog);
  void add_pytorch(const stack::Catalog& catalog);
  void add_jax(const stack::Catalog& catalog);

  host::Probe m_probe;
};

}  // namespace provision::doctor
