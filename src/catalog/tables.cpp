#include "catalog/tables.hpp"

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

Shape requirement_shape() {
  return text([](const std::string& requirement) { PipRequirement::parse(requirement); });
}

Shape device_id_shape() {
  return text([](const std::string& id) {
    if (id.size() != 6 || !id.starts_with("0x") || id != to_lower(id) ||
        !parse_number(id.substr(2), 16)) {
      throw Error("'" + id + "' is not a PCI device id", "write it as 0x1b06");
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
        key("open", flag(), "Whether the open kernel module is its default.")}},
  };
}

Table framework_table(const std::string& name, const std::vector<Shape>& more) {
  Table table{name,
              {"version"},
              {version_column("The release or series."),
               required("python", range_shape(), "The Pythons that it is built for."),
               key("advised_python", range_shape(), "Those to choose first."),
               required("cudnn", version_shape(), "The lowest cuDNN of the major that it loads."),
               key("pypi_cudnn", version_shape(), "The cuDNN that its wheel on PyPI pins."),
               key("gpus", range_shape(), "The compute capabilities that it runs on."),
               key("later_gpus", range_shape(), "Those that later releases are announced to keep."),
               key("glibc", version_shape(), "The lowest glibc that its wheels take."),
               key("from", choice({"conda", "pip"}), "Where it comes from by default: pip.")}};
  append(table.columns, more);
  return table;
}

std::vector<Table> framework_tables() {
  const Shape builds = required("builds", one_or_list(version_shape()),
                                "The toolkits that it is built for, the best first.");
  return {
      framework_table("tensorflow",
                      {required("cuda", version_shape(), "The toolkit that it was tested with."),
                       key("tensorrt", text([](const std::string& major) {
                             Version::parse(Scheme::dotted, major == "none" ? "0" : major);
                           }),
                           "The major version that it loads, or none."),
                       key("package", text(), "Its name on PyPI. Default: tensorflow."),
                       key("extra", text(), "The extra that brings CUDA as wheels."),
                       key("newest_cudnn", flag(), "Whether it takes the newest CUDA and cuDNN.")}),
      framework_table(
          "pytorch",
          {builds, key("pypi", version_shape(), "The toolkit of PyPI's wheel for Linux on x86-64."),
           key("pypi_arm", version_shape(), "The same on aarch64, if that wheel has CUDA."),
           key("torchvision", version_shape(), "Its pair."),
           key("torchaudio", version_shape(), "Its pair."),
           key("torchaudio_for", map(version_shape(), version_shape()),
               "Toolkit to the pair for that build, where it is another."),
           key("also_takes", list(requirement_shape()),
               "The releases of a pair that work, where there are several."),
           key("pairs_python", range_shape(), "Their Pythons, if fewer.")}),
      framework_table("jax", {builds}),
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
       {required("framework", choice({"tensorflow", "pytorch", "jax"}), "Whose wheel needs it."),
        required("versions", range_shape(), "Of the framework."),
        required("pin", requirement_shape(), "What is asked of pip beside it."),
        key("tolerates", requirement_shape(),
            "Within this wider bound, breaking the pin only warns.")}},
      {"aliases",
       {"from", "names"},
       {required("component", choice({"tensorflow", "pytorch", "jax", "cuda", "cudnn", "tensorrt"}),
                 "What these packages are, beside those that provision itself installs."),
        required("from", choice({"conda", "pip"}), "Whose names they are."),
        required("names", list(text()), "In their normal form.")}},
      {"python",
       {"version"},
       {version_column("The series."), key("pip", version_shape(), "The last pip that it runs.")}},
  };
}

std::vector<Table> machine_tables() {
  const Shape capability = required("capability", version_shape(), "The compute capability.");
  return {
      {"architectures",
       {"version"},
       {version_column("The compute capability."), required("name", text(), "Such as Pascal."),
        required("first_driver", version_shape(), "The first branch that knows it."),
        key("last_driver", version_shape(), "The last branch that drives it."),
        required("module", choice({"proprietary", "either", "open"}), "Its kernel module.")}},
      {"pci_ids",
       {"first"},
       {required("first", device_id_shape(), "Where the run starts."),
        required("last", device_id_shape(), "Where it ends."), capability}},
      {"cards",
       {"names"},
       {required("names", one_or_list(text()), "Globs for words of the card's name."),
        key("ids", list(device_id_shape()), "Its PCI device ids."), capability}},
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

std::vector<Table> tables() {
  std::vector<Table> all = toolkit_tables();
  append(all, doctor_tables());
  append(all, framework_tables());
  append(all, machine_tables());
  append(all, system_tables());
  append(all, failure_tables());
  return all;
}

}  // namespace

Shape catalog_shape() {
  std::vector<Shape> keys;
  for (auto& table : tables()) {
    append(table.columns,
           {required("source", text(), "Where the row's facts come from."),
            key("unconfirmed", flag(), "Makes the row's rules warn, and not refuse.")});
    keys.push_back(key(table.name, list(record(table.columns)), "A table."));
  }
  return record(std::move(keys));
}

Strings key_of_table(const std::string& name) {
  const std::vector<Table> all = tables();
  return std::ranges::find(all, name, &Table::name)->key;
}

Shape version_shape() {
  return text([](const std::string& version) { Version::parse(Scheme::dotted, version); });
}

Shape range_shape() {
  return text([](const std::string& range) { VersionRange::parse(Scheme::dotted, range); });
}

}  // namespace provision::stack
