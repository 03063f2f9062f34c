// Whether each library that the frameworks or the recipe need is found, and is the right one.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "doctor/machine/lack.hpp"
#include "model/platform.hpp"
#include "stack/series.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

struct Need {
  std::string soname;
  std::string who;
  Strings own_folders;  // Where `who` looks by itself.
  std::string what;     // "CUDA 11.8"
  std::string least;    // Of cuDNN.
};

Strings wheel_libraries(const Scene& scene) {
  Strings folders;
  for (const auto& each : scene.python ? scene.python->frameworks : std::vector<Framework>{}) {
    append(folders, scene.python->wheel_folders(each.package, "lib"));
  }
  return folders;
}

Strings conda_libraries(const Scene& scene) {
  return scene.python && scene.python->conda_prefix
             ? Strings{(*scene.python->conda_prefix / "lib").str()}
             : Strings{};
}

// Where libraries lie that the loader may not be told of.
Strings usual_places(const Scene& scene) {
  Strings folders = conda_libraries(scene);
  append(folders, wheel_libraries(scene));
  append(folders, scene.loader.system_folders());
  for (const std::string top : {"/usr/local/", "/opt/"}) {
    for (const auto& name : scene.probe.list(top)) {
      if (name.starts_with("cud") || to_lower(name).starts_with("tensorrt")) {
        for (const char* part : {"/lib64", "/lib", "/extras/CUPTI/lib64"}) {
          folders.push_back(top + name + part);
        }
      }
    }
  }
  return folders;
}

Strings own_folders(const Scene& scene, const Python& python, const Framework& framework) {
  const bool is_tensorflow = framework.table == "tensorflow";
  Strings folders = scene.wanted.expected.unlisted_libraries;
  if (!is_tensorflow || (scene.has_quirk("tensorflow-finds-wheels", framework.version) &&
                         !scene.has_quirk("tensorflow-misses-wheels", framework.version))) {
    append(folders, python.wheel_folders(framework.package, "lib"));
  }
  if (!is_tensorflow || !scene.has_quirk("tensorflow-misses-conda", framework.version)) {
    append(folders, conda_libraries(scene));
  }
  const Path site = python.site.folder_of(framework.package).value_or(Path()).parent();
  folders.push_back((site / framework.table).str());
  return folders;
}

void add_needs_of(const Scene& scene, const Python& python, const Framework& framework,
                  std::vector<Need>& needs) {
  const Strings own = own_folders(scene, python, framework);
  for (const auto& row : scene.catalog.rows("libraries")) {
    if (is_in_range(framework.cuda, row["cuda"].text)) {
      for (const auto& soname : row["linux"].texts()) {
        needs.push_back({soname, framework.label(), own, "CUDA " + framework.cuda});
      }
      break;
    }
  }
  const std::string& cudnn = framework.row["cudnn"].text;
  needs.push_back(
      {"libcudnn.so." + first_numbers(cudnn, 1), framework.label(), own, "cuDNN " + cudnn, cudnn});
}

void add_needs_of_recipe(const Scene& scene, std::vector<Need>& needs) {
  const Expectation& expected = scene.wanted.expected;
  if (expected.python && !scene.python) {
    return;
  }
  Strings own = expected.unlisted_libraries;
  append(own, wheel_libraries(scene));
  append(own, conda_libraries(scene));
  for (const auto& soname : expected.libraries) {
    std::string component = soname.starts_with("libcudnn") ? "cudnn" : "cuda";
    component = soname.starts_with("libnvinfer") ? "tensorrt" : component;
    const auto* part = expected.find(component);
    // Wheels may bring a library under another name, or linked in.
    if (part != nullptr && part->from != "pip" &&
        std::ranges::find(needs, soname, &Need::soname) == needs.end()) {
      needs.push_back({soname, "the recipe", own, component + " " + part->version});
    }
  }
}

// `folder` is empty if none has it.
std::string evidence_of(const Need& need, const std::string& folder) {
  return fmt::format(
      "{} needs {}, which {}", need.who, need.soname,
      folder.empty() ? "the loader does not find" : "lies off the library path, in " + folder);
}

void report(Scene& scene, const std::string& id, const Lack& lack) {
  Fault fault{id, lack.evidence};
  const bool is_listed = std::ranges::all_of(lack.folders, [&](const std::string& folder) {
    return includes(scene.loader.system_folders(), folder);
  });
  if (!lack.absent.empty()) {
    fault.fix = fmt::format(
        "Install {}, as `provision apply` does for a stack that names it. A link from another "
        "release's file will not do.",
        lack.absent);
  } else if (is_listed) {
    fault.fix = "Run `sudo ldconfig`: the folder is listed, but the loader's cache is stale.";
  } else {
    fault.fix = fmt::format("Add {} to LD_LIBRARY_PATH.", join(lack.folders, ":"));
    fault.mends = library_path_mend(scene, lack.folders);
  }
  scene.found(fault);
}

void check_cudnn_version(Scene& scene, const Need& need, const Library& library) {
  std::string version = library.version;
  if (scene.python && library.real.parent().parent().parent().name() == "nvidia") {
    // Wheels keep no version in the file's name. Those of several toolkits share the folder.
    Strings versions;
    for (const auto& wheel : scene.quirk("cudnn-wheels")["names"].texts()) {
      if (is_within(scene.python->version_of(wheel), first_numbers(need.least, 1))) {
        versions.push_back(scene.python->version_of(wheel));
      }
    }
    version = versions.size() == 1 ? versions.front() : version;
  }
  if (contains(version, ".") && (dotted(version) < dotted(first_numbers(need.least, 2)) ||
                                 !is_within(version, first_numbers(need.least, 1)))) {
    scene.found({"cudnn-version-mismatch",
                 {fmt::format("{} was built with cuDNN {}, and {} is {}", need.who, need.least,
                              library.path.str(), version)},
                 fmt::format("Install cuDNN {} or a later {}.x in its place, or ahead of it on "
                             "LD_LIBRARY_PATH.",
                             need.least, first_numbers(need.least, 1))});
  }
}

void check_needs(Scene& scene, const std::vector<Need>& needs) {
  std::map<std::string, Lack> lacks;
  const Strings places = usual_places(scene);
  const Strings wheels = wheel_libraries(scene);
  for (const auto& need : needs) {
    if (const auto library = scene.loader.find(need.soname, need.own_folders)) {
      if (!need.least.empty()) {
        check_cudnn_version(scene, need, *library);
      }
      continue;
    }
    const auto copy = scene.loader.find_in(places, need.soname);
    const std::string folder = copy ? copy->path.parent().str() : "";
    if (copy && scene.machine.facts.image && !scene.running) {
      scene.note(fmt::format("{} must be on the library path once the tree runs.", folder));
      continue;
    }
    std::string id = missing_library_id(need.soname);
    if (need.who.starts_with("tensorflow") && includes(wheels, folder)) {
      id = "tf-gpu-libs-not-found";
    } else if (need.soname.starts_with("libcurand") && lacks.empty()) {
      continue;  // Not every release asks for it.
    } else if (lacks.contains("cudart-missing") && to_lower(need.what).starts_with("cuda")) {
      id = "cudart-missing";  // A missing toolkit is one fault.
    }
    lacks[id].add(evidence_of(need, folder), folder, need.what);
  }
  for (const auto& [id, lack] : lacks) {
    report(scene, id, lack);
  }
}

// Only a profiler loads it, so without one it is no fault.
void check_cupti(Scene& scene, const Python& python, const Framework& tensorflow) {
  const Strings own = own_folders(scene, python, tensorflow);
  const Strings sonames{"libcupti.so." + tensorflow.cuda,
                        "libcupti.so." + first_numbers(tensorflow.cuda, 1)};
  for (const auto& soname : sonames) {
    if (scene.loader.find(soname, own)) {
      return;
    }
  }
  for (const auto& soname : sonames) {
    const auto copy = scene.loader.find_in(usual_places(scene), soname);
    if (!copy) {
      continue;
    }
    const std::string folder = copy->path.parent().str();
    const Strings profilers = scene.quirk("profilers")["names"].texts();
    const auto profiler = std::ranges::find_if(
        profilers, [&](const auto& name) { return !python.version_of(name).empty(); });
    if (profiler == profilers.end() || !scene.running) {
      scene.note(fmt::format("To profile, add {} to LD_LIBRARY_PATH.", folder));
    } else {
      report(scene, "cupti-missing",
             {{fmt::format("{} needs {}, which lies off the library path, in {}", *profiler, soname,
                           folder)},
              {folder}});
    }
    return;
  }
}

// A wheel's has none in its name. It lies in nvidia/*/lib, beside the wheel's record.
std::string jit_linker_version(const Scene& scene, const Library& library) {
  if (contains(library.version, ".")) {
    return library.version;
  }
  const Path site = library.real.parent().parent().parent().parent();
  for (const auto& name : scene.user_probe.list(site.str())) {
    if (matches_glob("nvidia_nvjitlink*-*.dist-info", name)) {
      return first_numbers(split(name, '-')[1], 2);
    }
  }
  return library.version;
}

void check_jit_linker(Scene& scene, const Python& python, const Framework& torch) {
  const std::string soname = "libnvJitLink.so." + first_numbers(torch.cuda, 1);
  const auto own = scene.loader.find_in(python.wheel_folders("torch", "lib"), soname);
  auto first = scene.loader.find_in(scene.loader.path(), soname);
  if (first) {
    first->version = jit_linker_version(scene, *first);
  }
  if (own && first && contains(first->version, ".") &&
      dotted(first->version) < dotted(torch.cuda)) {
    const std::string folder = own->path.parent().str();
    scene.found({"nvjitlink-symbol",
                 {fmt::format("{} is built for CUDA {}", torch.label(), torch.cuda),
                  fmt::format("LD_LIBRARY_PATH puts {} before the wheel's own", describe(*first))},
                 fmt::format("Take {} out of LD_LIBRARY_PATH, or put {} first.",
                             first->path.parent().str(), folder),
                 library_path_mend(scene, {folder})});
  }
}

// Its file name rises with the GLIBCXX versions that it holds.
void check_standard_library(Scene& scene) {
  const auto first = scene.loader.find_in(scene.loader.path(), "libstdc++.so.6");
  const auto systems = scene.loader.find_in_system("libstdc++.so.6");
  if (first && systems && contains(first->version, ".") && contains(systems->version, ".") &&
      dotted(first->version) < dotted(systems->version)) {
    const bool is_condas = includes(conda_libraries(scene), first->path.parent().str());
    scene.found({"glibcxx-missing",
                 {fmt::format("LD_LIBRARY_PATH puts {} before the system's newer {}",
                              describe(*first), describe(*systems))},
                 is_condas ? "Run `conda install -c conda-forge libstdcxx-ng` in this environment."
                           : "Take " + first->path.parent().str() + " out of LD_LIBRARY_PATH."});
  }
}

}  // namespace

std::string missing_library_id(const std::string& library) {
  const std::string stem = library_stem(library);
  for (const std::string name : {"cudart", "cublas", "cudnn", "cusolver", "cupti"}) {
    if (stem.starts_with(name)) {
      return name + "-missing";
    }
  }
  return stem.starts_with("nvinfer") ? "tensorrt-missing" : "cuda-library-missing";
}

std::vector<Mend> library_path_mend(const Scene& scene, const Strings& folders) {
  if (!scene.python || !scene.python->conda_prefix) {
    return {};
  }
  // Named for its folders, so that a later mend does not overwrite it.
  return {{"library-path",
           {{"prefix", Value::of(scene.python->conda_prefix->str())},
            {"tag", Value::of(Sha256::of(join(folders, ":")).hex().substr(0, 8))},
            {"folders", Value::list_of(folders)}}}};
}

void check_libraries(Scene& scene) {
  check_standard_library(scene);
  std::vector<Need> needs;
  for (const auto& each : scene.python ? scene.python->frameworks : std::vector<Framework>{}) {
    if (each.cuda.empty() || !each.stock || !scene.python) {
      continue;
    }
    if (each.table == "pytorch") {
      check_jit_linker(scene, *scene.python, each);
    } else if (scene.wants_gpu() && scene.facts.arch == "x86_64") {
      add_needs_of(scene, *scene.python, each, needs);
      if (each.table == "tensorflow") {
        check_cupti(scene, *scene.python, each);
      }
    }
  }
  add_needs_of_recipe(scene, needs);
  check_needs(scene, needs);
}

}  // namespace provision::doctor
