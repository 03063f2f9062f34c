#pragma once

#include "host/file_view.hpp"
#include "packages/system/database.hpp"

namespace provision {

inline const Path k_dpkg_status{"/var/lib/dpkg/status"};

// This reads dpkg's status file, and apt's record of what was installed automatically.
class DpkgDatabase final : public PackageDatabase {
 public:
  explicit DpkgDatabase(const host::FileView& files);

 private:
  [[nodiscard]] std::vector<Strings> choices_in(std::string_view needs) const override;
  [[nodiscard]] Strings names_in(std::string_view relations) const override;
};

std::vector<std::string_view> paragraphs_of(std::string_view text);
// Returns "name:arch".
std::string full_name(std::string_view paragraph);
// Returns the first line of a field's value, in a paragraph of a Debian control file.
std::string_view control_field(std::string_view paragraph, std::string_view name);
// Returns an installed package's configuration files, except those that it no longer ships.
std::vector<Path> conffiles_in(std::string_view paragraph);

}  // namespace provision
