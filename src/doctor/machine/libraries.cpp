// This file checks that each library that a framework or the recipe needs is found, and is right.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/facts.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

struct Need {
  std::string soname;
  std::string who;
  Strings own_folders;  // Where `who` looks by itself.
  std::string what;     // An example is "CUDA 11.8".
  std::string least;    // This is the oldest cuDNN that serves.
};

Strings wheel_libraries(const Context& context) {
  Strings folders;
  for (const auto& each : context.python ? context.python->frameworks : std::vector<Framework>{}) {
    append(folders, context.python->wheel_folders(each.package, "lib"));
  }
  return folders;
}

Strings conda_libraries(const Context& context) {
  return context.python && context.python->conda_prefix
             ? Strings{(*context.python->conda_prefix / "lib").str()}
             : Strings{};
}

// Returns the usual folders of libraries, which the loader may not know of.
Strings usual_places(const Context& context) {
  Strings folders = conda_libraries(context);
  append(folders, wheel_libraries(context));
  append(folders, context.loader.system_folders());
  for (const std::string top : {"/usr/local/", "/opt/"}) {
    for (const auto& name : context.probe.list(top)) {
      if (name.starts_with("cud") || to_lower(name).starts_with("tensorrt")) {
        for (const char* part : {"/lib64", "/lib", "/extras/CUPTI/lib64"}) {
          folders.push_back(top + name + part);
        }
      }
    }
  }
  return folders;
}

Strings own_folders(const Context& context, const Python& python, const Framework& framework) {
  const bool is_tensorflow = framework.table == "tensorflow";
  Strings folders = context.wanted.expected.unlisted_libraries;
  if (!is_tensorflow || (context.has_quirk("tensorflow-finds-wheels", framework.version) &&
                         !context.has_quirk("tensorflow-misses-wheels", framework.version))) {
    append(folders, python.wheel_folders(framework.package, "lib"));
  }
  if (!is_tensorflow || !context.has_quirk("tensorflow-misses-conda", framework.version)) {
    append(folders, conda_libraries(context));
  }
  const Path site = python.site.folder_of(framework.package).value_or(Path()).parent();
  folders.push_back((site / framework.table).str());
  return folders;
}

void add_needs_of(const Context& context, const Python& python, const Framework& framework,
                  std::vector<Need>& needs) {
  const Strings own = own_folders(context, python, framework);
  for (const auto& row : context.catalog.rows("libraries")) {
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

void add_needs_of_recipe(const Context& context, std::vector<Need>& needs) {
  const Expectation& expected = context.wanted.expected;
  if (expected.python && !context.python) {
    return;
  }
  Strings own = expected.unlisted_libraries;
  append(own, wheel_libraries(context));
  append(own, conda_libraries(context));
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

// `folder` is empty if no folder has the library.
std::string evidence_of(const Need& need, const std::string& folder) {
  return fmt::format(
      "{} needs {}, which {}", need.who, need.soname,
      folder.empty() ? "the loader does not find" : "lies off the library path, in " + folder);
}

void report(Context& context, const std::string& id, const Lack& lack) {
  Fault fault{id, lack.evidence};
  const bool is_listed = std::ranges::all_of(lack.folders, [&](const std::string& folder) {
    return includes(context.loader.system_folders(), folder);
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
    fault.auto_fixes = library_path_fix(context, lack.folders);
  }
  context.found(fault);
}

void check_cudnn_version(Context& context, const Need& need, const Library& library) {
  std::string version = library.version;
  if (context.python && library.real.parent().parent().parent().name() == "nvidia") {
    // A wheel's library has no full version in its name, and wheels for several toolkits share the
    // folder.
    Strings versions;
    for (const auto& wheel : context.quirk("cudnn-wheels")["names"].texts()) {
      if (is_within(context.python->version_of(wheel), first_numbers(need.least, 1))) {
        versions.push_back(context.python->version_of(wheel));
      }
    }
    version = versions.size() == 1 ? versions.front() : version;
  }
  if (contains(version, ".") && (dotted(version) < dotted(first_numbers(need.least, 2)) ||
                                 !is_within(version, first_numbers(need.least, 1)))) {
    context.found({"cudnn-version-mismatch",
                   {fmt::format("{} was built with cuDNN {}, and {} is {}", need.who, need.least,
                                library.path.str(), version)},
                   fmt::format("Install cuDNN {} or a later {}.x in its place, or ahead of it on "
                               "LD_LIBRARY_PATH.",
                               need.least, first_numbers(need.least, 1))});
  }
}

void check_needs(Context& context, const std::vector<Need>& needs) {
  std::map<std::string, Lack> lacks;
  const Strings places = usual_places(context);
  const Strings wheels = wheel_libraries(context);
  for (const auto& need : needs) {
    if (const auto library = context.loader.find(need.soname, need.own_folders)) {
      if (!need.least.empty()) {
        check_cudnn_version(context, need, *library);
      }
      continue;
    }
    const auto copy = context.loader.find_in(places, need.soname);
    const std::string folder = copy ? copy->path.parent().str() : "";
    if (copy && context.machine.facts.image && !context.running) {
      context.note(fmt::format("{} must be on the library path once the tree runs.", folder));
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
    report(context, id, lack);
  }
}

// Only a profiler loads it, so without one it is no fault.
void check_cupti(Context& context, const Python& python, const Framework& tensorflow) {
  const Strings own = own_folders(context, python, tensorflow);
  const Strings sonames{"libcupti.so." + tensorflow.cuda,
                        "libcupti.so." + first_numbers(tensorflow.cuda, 1)};
  for (const auto& soname : sonames) {
    if (context.loader.find(soname, own)) {
      return;
    }
  }
  for (const auto& soname : sonames) {
    const auto copy = context.loader.find_in(usual_places(context), soname);
    if (!copy) {
      continue;
    }
    const std::string folder = copy->path.parent().str();
    const Strings profilers = context.quirk("profilers")["names"].texts();
    const auto profiler = std::ranges::find_if(
        profilers, [&](const auto& name) { return !python.version_of(name).empty(); });
    if (profiler == profilers.end() || !context.running) {
      context.note(fmt::format("To profile, add {} to LD_LIBRARY_PATH.", folder));
    } else {
      report(context, "cupti-missing",
             {{fmt::format("{} needs {}, which lies off the library path, in {}", *profiler, soname,
                           folder)},
              {folder}});
    }
    return;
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

std::vector<AutoFix> library_path_fix(const Context& context, const Strings& folders) {
  if (!context.python || !context.python->conda_prefix) {
    return {};
  }
  // The script is named after its folders, so that a later fix does not overwrite it.
  return {{"library-path",
           {{"prefix", Value::of(context.python->conda_prefix->str())},
            {"tag", Value::of(Sha256::of(join(folders, ":")).hex().substr(0, 8))},
            {"folders", Value::list_of(folders)}}}};
}

void check_libraries(Context& context) {
  std::vector<Need> needs;
  for (const auto& each : context.python ? context.python->frameworks : std::vector<Framework>{}) {
    if (each.cuda.empty() || !each.stock || !context.python) {
      continue;
    }
    // PyTorch is linked to its libraries, so its binaries tell what it needs.
    if (each.table != "pytorch" && context.wants_gpu() &&
        context.catalog.has_gpu_stacks(context.facts)) {
      add_needs_of(context, *context.python, each, needs);
      if (each.table == "tensorflow") {
        check_cupti(context, *context.python, each);
      }
    }
  }
  add_needs_of_recipe(context, needs);
  check_needs(context, needs);
}

}  // namespace provision::doctor
