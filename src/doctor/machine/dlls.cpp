// This checks whether a program on Windows finds each DLL that TensorFlow or the recipe needs.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "host/dll_folders.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

struct DllNeed {
  std::string dll;
  std::string who;
  std::string what;  // An example is "CUDA 11.2".
};

std::string cudnn_version(const Context& context, const Library& dll) {
  Strings numbers;
  for (const char* name : {"include/cudnn_version.h", "include/cudnn.h"}) {
    const Path header = dll.path.parent().parent() / name;
    for (const auto& line : split_lines(context.user_probe.text(header.str()))) {
      const Strings words = split_words(line);
      if (words.size() == 3 && numbers.size() < 2 && parse_number(words[2]) &&
          words[1] == (numbers.empty() ? "CUDNN_MAJOR" : "CUDNN_MINOR")) {
        numbers.push_back(words[2]);
      }
    }
  }
  // A header may be left from a release of another major version.
  const std::string version = numbers.size() == 2 ? join(numbers, ".") : "";
  return dll.path.name() == library_of("cudnn", version, true, context.catalog) ? version : "";
}

class DllChecks {
 public:
  explicit DllChecks(Context& context)
      : m_context(context),
        m_places(host::usual_dll_folders(context.user_probe, context.machine.target_user().home)) {
    if (context.python && context.python->conda_prefix) {
      m_places.insert(m_places.begin(), (*context.python->conda_prefix / "Library/bin").str());
    }
  }

  void run() {
    const Framework* tensorflow =
        m_context.python ? m_context.python->framework("tensorflow") : nullptr;
    if (tensorflow != nullptr && !tensorflow->cuda.empty() && m_context.wants_gpu()) {
      check_tensorflow(*tensorflow);
    }
    check_recipe();
    for (const auto& [id, lack] : m_lacks) {
      report(id, lack);
    }
  }

 private:
  void check_tensorflow(const Framework& tensorflow) {
    for (const auto& dll : toolkit_libraries(tensorflow.cuda, m_context.facts, m_context.catalog)) {
      find({dll, tensorflow.label(), "CUDA " + tensorflow.cuda});
    }
    const std::string& least = tensorflow.row["cudnn"].text;
    const auto cudnn = find({library_of("cudnn", least, true, m_context.catalog),
                             tensorflow.label(), "cuDNN " + least});
    const std::string version = cudnn ? cudnn_version(m_context, *cudnn) : "";
    if (cudnn && !version.empty() && dotted(version) < dotted(least)) {
      m_context.found({"cudnn-version-mismatch",
                       {fmt::format("{} was built with cuDNN {}, and {} is {}", tensorflow.label(),
                                    least, cudnn->path.str(), version)},
                       fmt::format("Put cuDNN {} or a later {}.x ahead of it on the Path.", least,
                                   first_numbers(least, 1))});
    }
    check_cupti(tensorflow);
  }

  void check_recipe() {
    const Expectation& expected = m_context.wanted.expected;
    for (const auto& dll : expected.python && !m_context.python ? Strings{} : expected.libraries) {
      const std::string stem = library_stem(dll);
      const std::string component = stem == "nvinfer" ? "tensorrt" : "cuda";
      const std::string name = stem == "cudnn" ? stem : component;
      // PyTorch's wheels load their own copies by their paths.
      if (const auto* part = expected.find(name); part != nullptr && part->from != "pip") {
        find({dll, "the recipe", name + " " + part->version});
      }
    }
  }

  std::optional<Library> find(const DllNeed& need) {
    if (includes(m_sought, need.dll)) {
      return std::nullopt;
    }
    m_sought.push_back(need.dll);
    auto library = m_context.loader.find(need.dll, m_context.wanted.expected.unlisted_libraries);
    if (!library) {
      // All the missing DLLs of a toolkit count as one fault.
      const bool is_toolkits =
          m_lacks.contains("cudart-missing") && to_lower(need.what).starts_with("cuda");
      add_lack(is_toolkits ? "cudart-missing" : missing_library_id(need.dll), need);
    } else if (library_stem(need.dll) == "cudnn") {
      check_zlib(*library);
    }
    return library;
  }

  void add_lack(const std::string& id, const DllNeed& need) {
    const auto copy = m_context.loader.find_in(m_places, need.dll);
    const std::string folder = copy ? copy->path.parent().str() : "";
    m_lacks[id].add(
        fmt::format("{} needs {}, which {}", need.who, need.dll,
                    copy ? "lies off the Path, in " + folder : "is in no folder of the Path"),
        folder, need.what);
  }

  // The releases of cuDNN that need zlibwapi.dll hold its name, for their error message.
  void check_zlib(const Library& cudnn) {
    constexpr size_t k_largest_front = size_t{4} << 20U;
    const std::string zlib = "zlibwapi.dll";
    if (m_context.loader.find(zlib, m_context.wanted.expected.unlisted_libraries) ||
        !(m_context.has_quirk("cudnn-needs-zlib", cudnn_version(m_context, cudnn)) ||
          contains(m_context.user_probe.start(cudnn.path.str(), k_largest_front), zlib))) {
      return;
    }
    m_context.found(
        {"zlibwapi-missing",
         {fmt::format("{} loads {}, which is in no folder of the Path", cudnn.path.str(), zlib)},
         fmt::format("Copy a 64-bit {} into {}.", zlib, cudnn.path.parent().str())});
  }

  // Only a profiler loads it. TensorFlow names it after the toolkit, and NVIDIA, from CUDA 11 on,
  // after a year.
  void check_cupti(const Framework& tensorflow) {
    const std::string dll = "cupti64_" + replace_all(tensorflow.cuda, ".", "") + ".dll";
    const Strings profilers = m_context.quirk("profilers")["names"].texts();
    const auto profiler = std::ranges::find_if(profilers, [&](const std::string& name) {
      return m_context.python && !m_context.python->version_of(name).empty();
    });
    if (profiler == profilers.end() || m_context.loader.find(dll)) {
      return;
    }
    if (m_context.loader.find_in(m_places, dll)) {
      add_lack("cupti-missing", {dll, *profiler});
      return;
    }
    m_context.found(
        {"cupti-missing",
         {fmt::format("{} needs {}, which is in no folder of the Path", *profiler, dll)},
         fmt::format(R"(Copy the cupti64 DLL of the toolkit's extras\CUPTI\lib64 into )"
                     "its bin folder, as {}.",
                     dll)});
  }

  void report(const std::string& id, const Lack& lack) {
    Fault fault{id, lack.evidence};
    const bool is_listed = std::ranges::all_of(lack.folders, [&](const std::string& folder) {
      return std::ranges::any_of(m_context.new_terminal_path,
                                 [&](const auto& each) { return Path(each) == Path(folder); });
    });
    if (!lack.absent.empty()) {
      fault.fix = fmt::format(
          "Install {}, as `provision apply` does for a stack that names it. A renamed DLL of "
          "another release will not do.",
          lack.absent);
    } else if (is_listed) {
      fault.fix =
          "Open a new terminal: the folder is on the Path, but this one is older than that.";
    } else {
      const std::string folders = join(lack.folders, ";");
      fault.fix = fmt::format(
          "Add {} to the Path, but not with setx, which cuts it short. Then open a new terminal.",
          folders);
      fault.auto_fixes = {{"dll-path",
                           {{"tag", Value::of(Sha256::of(folders).hex().substr(0, 8))},
                            {"folders", Value::list_of(lack.folders)}}}};
    }
    m_context.found(fault);
  }

  Context& m_context;
  Strings m_places;
  Strings m_sought;
  std::map<std::string, Lack> m_lacks;
};

}  // namespace

void check_dlls(Context& context) {
  DllChecks(context).run();
}

}  // namespace provision::doctor
