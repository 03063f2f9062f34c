#include "catalog/tables.hpp"

#include "catalog/health_tables.hpp"
#include "engine/keys.hpp"
#include "packages/pip/requirement.hpp"
#include "util/version_range.hpp"

namespace provision::stack {
namespace {

using namespace recipe::shapes;
using recipe::Shape;

Shape version_column(const std::string& description) {
  return required("version", version_shape(), description);
}

Shape device_id_shape() {
  return text([](const std::string& id) {
    if (id.size() != 6 || !id.starts_with("0x") || id != to_lower(id) ||
        !parse_number(id.substr(2), 16)) {
      throw Error("'" + id + "' is not a PCI device id", "write it as 0x1b06");
    }
  });
}

Shape month_shape() {
  return text([](const std::string& month) {
    if (!matches_glob("20*-*", month) || month.size() != 7 ||
        !parse_number(replace_all(month, "-", ""))) {
      throw Error("'" + month + "' is not a month", "write it as 2028-06");
    }
  });
}

std::vector<Table> toolkit_tables() {
  return {
      {"cuda",
       {"version"},
       {version_column("The series, such as 12.4."),
        required("driver", version_shape(), "The Linux driver that came with it."),
        key("floor", version_shape(), "The lowest driver under minor-version compatibility."),
        required("oldest_gpu", version_shape(), "The lowest compute capability."),
        key("newest_gpu", version_shape(), "The highest compute capability that it knows."),
        key("loads", text(), "The libraries that tie a program to it."),
        key("serves", range_shape(), "Toolkits that have those libraries. Default: itself."),
        key("conda", text(), "The conda package that sets its version."),
        key("conda_libraries", list(text()), "More conda packages that make up its runtime."),
        key("ptxas", requirement_shape(), "The wheel with the ptxas that conda's runtime lacks.")}},
      {"cudnn",
       {"version"},
       {version_column("The release."),
        key("withdrawn", flag(), "Whether the index has yanked or lost it."),
        required("cuda", range_shape(), "The toolkits that it is built for."),
        key("conda", range_shape(), "The toolkits that conda-forge has it for."),
        key("gpus", range_shape(), "The compute capabilities that it runs on."),
        key("advised_gpus", range_shape(), "Outside these, it is in doubt."),
        key("glibc", version_shape(), "The lowest glibc that it runs on.")}},
      {"libraries",
       {"cuda"},
       {required("cuda", range_shape(), "The toolkits that have them."),
        required("linux", list(text()), "Their sonames."),
        key("windows", list(text()), "Their DLLs.")}},
      {"driver_branches",
       {"version"},
       {version_column("The branch, such as 570."),
        key("open", flag(), "Whether the open kernel module is its default."),
        key("kind", choice({"long-term", "production"}), "Unset for a branch of new features."),
        key("ends", month_shape(), "The last month of its support.")}},
      {"security_floors",
       {"component", "series"},
       {required("component", choice({"driver", "container_toolkit"}), "Its key in `stack`."),
        key("series", version_shape(), "The driver's branch."),
        required("version", version_shape(), "The first release with every published fix.")}},
      {"cuda_compat",
       {"version", "arch"},
       {version_column("The driver whose libraries it has."),
        required("arch", text(), "The processor."),
        required("branches", list(version_shape()), "The older drivers that it runs on."),
        required("url", url_shape(), "Its conda package."),
        required("sha256", sha256_shape(), "The package's hash.")}},
  };
}

std::vector<Table> python_tables(const Shape& framework, const Shape& component) {
  return {
      {"jax_builds",
       {"cuda"},
       {required("cuda", version_shape(), "The major version of the toolkit."),
        required("nccl", requirement_shape(), "The wheel with the NCCL that a toolkit lacks."),
        key("cudnn", version_shape(), "The lowest cuDNN, where that is above the release's.")}},
      {"pytorch_indexes",
       {"cuda"},
       {required("cuda", version_shape(), "The toolkit that its wheels bring."),
        required("url", url_shape(), "The index."),
        key("gpus", range_shape(), "The compute capabilities that its wheels run on."),
        key("glibc", version_shape(), "The lowest glibc that its wheels take.")}},
      {"companions",
       {"framework", "versions", "pin"},
       {required("framework", framework, "Whose wheel needs it."),
        required("versions", range_shape(), "Of the framework."),
        required("pin", requirement_shape(), "What is asked of pip beside it."),
        key("tolerates", requirement_shape(),
            "Within this wider bound, breaking the pin only warns.")}},
      {"aliases",
       {"from", "names"},
       {required("component", component,
                 "What these packages are, beside those that provision itself installs."),
        required("from", choice({"conda", "pip"}), "Whose names they are."),
        required("names", list(text()), "In their normal form.")}},
      {"python",
       {"version"},
       {version_column("The series."), key("pip", version_shape(), "The last pip that it runs.")}},
  };
}

std::vector<Table> name_tables() {
  const Shape name = required("name", text(), "What the code asks for.");
  return {
      {"component_packages",
       {"component", "from"},
       {required("component", choice({"python", "cuda", "cudnn"}), "Whose version they set."),
        required("from", choice({"conda"}), "Whose names they are."),
        required("names", list(text()), "In their normal form.")}},
      {"package_names", {"name"}, {name, required("names", list(text()), "The packages.")}},
      {"thresholds",
       {"name"},
       {name, required("versions", range_shape(), "The releases that it holds for."),
        key("before_id", device_id_shape(), "The first card that it does not hold for.")}},
  };
}

std::vector<Table> machine_tables(const Shape& framework) {
  const Shape capability = required("capability", version_shape(), "The compute capability.");
  return {
      {"architectures",
       {"version"},
       {version_column("The compute capability."), required("name", text(), "Such as Pascal."),
        required("first_driver", version_shape(), "The first branch that knows it."),
        key("last_driver", version_shape(), "The last branch that drives it."),
        key("jetson", flag(), "Whether it is a board's, whose own system has the driver."),
        required("module", choice({"proprietary", "either", "open"}), "Its kernel module.")}},
      {"pci_ids",
       {"first"},
       {required("first", device_id_shape(), "Where the run starts."),
        required("last", device_id_shape(), "Where it ends."), capability}},
      {"cards",
       {"names"},
       {required("names", one_or_list(text()), "Globs for words of the card's name."),
        key("ids", list(device_id_shape()), "Its PCI device ids."), capability,
        key("module", choice({"open"}), "Its kernel module, if its architecture takes either.")}},
      {"processors",
       {"name"},
       {required("name", text(), "As uname spells it."),
        key("gpu_stacks", flag(), "Whether the frameworks' rows describe its builds."),
        key("pypi_column", choice({"pypi", "pypi_arm"}),
            "The column of a release that has the toolkit of PyPI's wheel for it."),
        key("repository", text(), "Its folder in NVIDIA's repositories."),
        key("debian", text(), "Debian's name for it."),
        key("same_wheels", list(framework), "Frameworks whose rows hold for it all the same.")}},
      {"platforms",
       {"os", "release"},
       {required("os", text(), "The ID of os-release."),
        required("release", version_shape(), "The release."),
        required("python", version_shape(), "The series of /usr/bin/python3."),
        required("glibc", version_shape(), "Its C library."),
        key("managed", flag(), "Whether that Python keeps pip out.")}},
      {"uv",
       {"arch"},
       {required("arch", text(), "The processor."),
        required("version", version_shape(), "The release."),
        required("file", text(), "The name of its wheel on PyPI."),
        required("sha256", sha256_shape(), "The wheel's hash."), key("size", number(), "In bytes."),
        required("least", version_shape(),
                 "The oldest uv on the machine that is used in its place."),
        required("python", range_shape(), "The Pythons that it supports.")}},
      {"uv_platforms",
       {"glibc"},
       {required("glibc", version_shape(), "A glibc that uv can choose wheels for.")}},
      {"container_engines",
       {"name"},
       {required("name", choice({"docker", "containerd", "podman"}), "The engine."),
        required("packages", texts(), "Any one of these brings it."),
        required("cdi_from", version_shape(), "Its first release that reads CDI specifications."),
        required("default_from", version_shape(),
                 "Its first that does so unless told otherwise.")}},
      {"pixi",
       {"arch"},
       {required("arch", text(), "The processor."), key("version", text(), "The release."),
        required("url", url_shape(), "Its conda package."),
        required("sha256", sha256_shape(), "The package's hash."),
        key("size", number(), "In bytes."),
        required("least", version_shape(),
                 "The oldest pixi on the machine that is used in its place.")}},
      {"windows_micromamba",
       {"package"},
       {required("package", choice({"micromamba", "vc14_runtime"}), "The program, or its DLLs."),
        key("version", text(), "The release."), required("url", url_shape(), "Its conda package."),
        required("sha256", sha256_shape(), "The package's hash."),
        key("size", number(), "In bytes.")}},
      {"micromamba",
       {"arch"},
       {required("arch", text(), "The processor."), key("version", text(), "The release."),
        required("url", url_shape(), "Its conda package."),
        required("sha256", sha256_shape(), "The package's hash."),
        key("size", number(), "In bytes.")}},
  };
}

// src/doctor reads these, and judges their patterns.
std::vector<Table> failure_tables() {
  const Shape id = required("id", word("an id", "-"), "Its stable name.");
  const Shape sign = either(
      {text(), record({required("text", text(), "The pattern."),
                       key("after", one_or_list(text()), "One of these must come shortly before."),
                       key("not_after", one_or_list(text()), "None of these may."),
                       key("if", text(), "A comparison of captured numbers."),
                       key("says", text(), "A sentence to add, with captures in braces.")})});
  const Shape signs = key("signs", list(sign), "How a log shows it.");
  return {
      {"failures",
       {"id"},
       {id, required("cause", text(), "What is wrong."), required("fix", text(), "What to do."),
        signs, key("libraries", list(text()), "Patterns of the files whose absence it is."),
        key("explains", list(text()), "The ids of its symptoms."),
        key("unless", list(text()), "The ids of harmless messages that disprove it.")}},
      {"harmless", {"id"}, {id, required("meaning", text(), "Why it needs no action."), signs}},
      {"load_errors",
       {"text"},
       {required("text", text(), "A pattern that says that <library> was not found.")}},
  };
}

std::vector<Table> fixed_tables(Strings frameworks) {
  const Shape framework = choice(frameworks);
  append(frameworks, {"cuda", "cudnn", "tensorrt"});
  std::vector<Table> all = toolkit_tables();
  all.push_back(frameworks_table());
  append(all, doctor_tables(framework));
  append(all, python_tables(framework, choice(frameworks)));
  append(all, name_tables());
  append(all, machine_tables(framework));
  append(all, system_tables(framework));
  append(all, failure_tables());
  all.push_back(xids_table());
  append(all, binary_tables());
  append(all, source_tables());
  return all;
}

}  // namespace

Shape rows_shape(Table table) {
  append(table.columns,
         {required("source", text(), "Where the row's facts come from."),
          key("unconfirmed", flag(), "Makes the row's rules warn, and not refuse.")});
  return list(record(table.columns, table.rules));
}

Shape catalog_shape(const Frameworks& frameworks) {
  Strings names;
  std::ranges::transform(frameworks, std::back_inserter(names), &Framework::name);
  std::vector<Table> all = fixed_tables(names);
  append(all, release_tables(frameworks));
  std::vector<Shape> keys;
  keys.reserve(all.size());
  for (const auto& table : all) {
    keys.push_back(key(table.name, rows_shape(table), "A table."));
  }
  return record(std::move(keys));
}

void require_rows(const std::string& table, const std::vector<Value>& rows,
                  const Frameworks& frameworks) {
  std::vector<Table> all = release_tables(frameworks);
  if (std::ranges::count(all, table, &Table::name) == 0) {
    all = fixed_tables({});
  }
  Problems problems;
  recipe::check_shape({.type = Value::Type::list, .items = rows},
                      rows_shape(*std::ranges::find(all, table, &Table::name)), "'" + table + "'",
                      problems);
  problems.throw_if_any();
}

Strings key_of_table(const std::string& name) {
  const std::vector<Table> all = fixed_tables({});
  const auto found = std::ranges::find(all, name, &Table::name);
  return found == all.end() ? Strings{"version"} : found->key;
}

bool is_fixed_table(const std::string& name) {
  return std::ranges::count(fixed_tables({}), name, &Table::name) > 0;
}

Shape requirement_shape() {
  return text([](const std::string& requirement) { PipRequirement::parse(requirement); });
}

Shape version_shape() {
  return text([](const std::string& version) { Version::parse(Scheme::dotted, version); });
}

Shape range_shape() {
  return text([](const std::string& range) { VersionRange::parse(Scheme::dotted, range); });
}

}  // namespace provision::stack
