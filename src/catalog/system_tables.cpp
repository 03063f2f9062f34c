// This file lists the columns of the system's tables. catalog/systems.yaml explains conditions and
// <words>.
#include "catalog/tables.hpp"
#include "engine/keys.hpp"
#include "recipe/conditions.hpp"

namespace provision::stack {
namespace {

using namespace recipe::shapes;
using recipe::Shape;

Shape texts() {
  return one_or_list(text());
}

// A resource's keys may hold <words>.
Shape resource_keys() {
  return map(either({any_text(), list(text()), map(texts())}));
}

Table conditional(Table table) {
  append(table.columns, {key("systems", texts(), "Globs on the systems that it applies to."),
                         key("platform", texts(), "Such as linux-x86_64."),
                         key("if", texts(), "Traits that must hold."),
                         key("unless", texts(), "Traits that must not hold.")});
  append(table.key, {"systems", "platform", "if", "unless"});
  return table;
}

std::vector<Table> windows_tables(const Shape& component, const Shape& framework) {
  return {
      {"windows_drivers",
       {"cuda"},
       {required("cuda", version_shape(), "The toolkit's series, or a major version."),
        required("driver", version_shape(), "The Windows driver that came with it."),
        key("floor", version_shape(), "The lowest under minor-version compatibility.")}},
      {"windows_builds",
       {"framework", "versions"},
       {required("framework", framework, "Its key in `stack`."),
        required("versions", range_shape(), "The releases that use a GPU there."),
        key("python", range_shape(), "The Pythons, where they are fewer than on Linux."),
        key("builds", range_shape(), "The toolkits, likewise."),
        key("from", choice({"conda", "pip"}), "The only source of those builds."),
        key("pin", text(), "What is asked of pip beside it.")}},
      {"card_traits",
       {"trait"},
       {required("trait", text(), "It holds if one of the cards has such a name."),
        required("names", texts(), "Globs for words of the card's name.")}},
      conditional({"installer_layouts",
                   {"component", "cuda"},
                   {component, key("cuda", range_shape(), "The toolkits that it holds for."),
                    required("installer", resource_keys(), "Keys of the `installer` resource."),
                    key("home", text(), "Where a toolkit lands."),
                    key("libraries", list(text()), "Its folders for the Path.")}}),
      conditional({"installers",
                   {"component", "version"},
                   {component, required("version", version_shape(), "The release."),
                    required("url", url_shape(), "The installer."),
                    key("sha256", sha256_shape(), "Its hash."),
                    key("signer", text(), "Who signed it, where no hash is known."),
                    key("parts", list(text()), "Of a toolkit: the sub-packages to install.")}}),
  };
}

}  // namespace

std::vector<Table> system_tables(const Shape& framework) {
  const Shape component = required("component", text(), "Its key in `stack`.");
  const Shape cuda = key("cuda", range_shape(), "The toolkits that it is built for.");
  std::vector<Table> tables{
      {"distributions",
       {"name"},
       {required("name", text(), "It tells this row from the others."),
        required("os", texts(), "Globs on the ID of os-release."),
        key("release", number(), "The major release, if the row is for just one."),
        key("package_manager", choice({"apt", "dnf", "yum"}),
            "Unset if provision knows none for it."),
        key("dnf5_from", number(), "The first major release whose dnf is dnf 5."),
        key("dkms_certificate", text(),
            "What its DKMS, and that of systems like it, signs with by default.")}},
      {"derivatives",
       {"os", "release"},
       {required("os", text(), "The ID of os-release."),
        required("release", version_shape(), "Its release, which covers its point releases."),
        required("based_on",
                 record({required("os", text(), "Its ID."),
                         required("release", version_shape(), "Its release."),
                         key("codename", text(), "Its suite in apt's sources.")}),
                 "The system whose packages it uses.")}},
      {"systems",
       {"name"},
       {required("name", text(), "NVIDIA's name for it."),
        required("when", recipe::when_shape(), "The facts that tell it."),
        key("flavour", text(), "Its usual kernel."),
        key("flavours", texts(), "Globs on all that it has, as its packages name them."),
        key("kernel", text(), "The series of kernels that it was released with."),
        key("release", text(), "The release that it is built on, if it numbers its own."),
        key("names_series", flag(), "Whether later kernels have their series in their names.")}},
      conditional({"repository_keys",
                   {},
                   {required("file", text(), "The key's file in NVIDIA's repository."),
                    required("fingerprint", text(), "Its fingerprint.")}}),
      conditional(
          {"driver_packages",
           {},
           {required("names", texts(), "Globs on what belongs to a driver."),
            key("of_branch", texts(), "Globs on what belongs to one branch."),
            key("release", map(texts()), "Keys of a package's `driver_release`."),
            key("fabric_manager", texts(), "Globs on NVLink's packages of that release.")}}),
      conditional({"repositories",
                   {"group"},
                   {required("group", text(), "Its name in other rows' `repositories`."),
                    required("repository", resource_keys(), "The keys of a `repository`."),
                    key("first", texts(), "Packages that it cannot be reached without."),
                    key("why", text(), "The reason that plans show.")}}),
      conditional({"system_packages",
                   {"component", "version", "cuda"},
                   {component, cuda,
                    key("version", one_or_list(version_shape()), "Those that may be chosen."),
                    key("also", range_shape(), "Others whose packages are named alike."),
                    required("install", list(resource_keys()), "The keys of `package` resources."),
                    key("set", texts(), "Globs on what is held with them."),
                    key("then", list(map(resource_keys())), "Resources that come after them."),
                    key("repositories", texts(), "The groups that it needs."),
                    key("signed", flag(), "Whether its modules are signed."),
                    key("needs_driver", flag(), "Whether its packages depend on a driver's."),
                    key("warning", text(), "What choosing it warns of."),
                    key("home", text(), "Where a toolkit lands."),
                    key("libraries", list(text()), "Its folders that the loader does not know.")}}),
      conditional({"tarball_layouts",
                   {"component"},
                   {component, key("manifests", text(), "Where its manifests' paths start."),
                    required("home", text(), "Its folder, unless the recipe gives `to`."),
                    key("joins_toolkit", flag(), "Whether the toolkit's folder comes before that."),
                    key("parts", texts(), "The parts that are taken unless the recipe names some."),
                    key("never", texts(), "Globs on the parts that belong to a driver."),
                    key("links", list(resource_keys()), "The keys of `link` resources."),
                    required("unpack", list(resource_keys()), "The keys of `archive` resources."),
                    required("libraries", text(), "Where its libraries land.")}}),
      conditional({"tarballs",
                   {"component", "version", "cuda", "part"},
                   {component, cuda, required("version", version_shape(), "The release."),
                    key("part", text(), "Of a toolkit: its name in NVIDIA's manifests."),
                    required("url", url_shape(), "The archive."),
                    required("sha256", sha256_shape(), "Its hash.")}}),
  };
  append(tables, windows_tables(component, framework));
  return tables;
}

}  // namespace provision::stack
