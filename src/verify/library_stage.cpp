#include <fmt/core.h>

#include "host/dll_folders.hpp"
#include "host/facts.hpp"
#include "host/probe.hpp"
#include "util/error.hpp"
#include "verify/runner.hpp"

namespace provision::verify {
namespace {

constexpr auto k_exercised = std::to_array<std::string_view>({"cublas", "cudnn"});

// A framework that brings its own CUDA may link a library in, or rename it. This returns the title
// of such a framework, or empty text if the library must be a file.
std::string may_link_in(const std::string& library, const Request& request) {
  const auto* part = request.expected->find(library_stem(library) == "cudnn" ? "cudnn" : "cuda");
  const stack::Frameworks frameworks = expected_frameworks(request);
  if (library_stem(library) == "nvinfer" || part == nullptr || part->from != "pip" ||
      std::ranges::any_of(frameworks, &stack::Framework::loads_toolkit)) {
    return "";
  }
  return frameworks.empty() ? "the framework" : frameworks.front().title;
}

class LibraryStage {
 public:
  LibraryStage(const Request& request, const PythonSurvey& python)
      : m_request(request),
        m_python(python),
        m_environment(request.environment),
        m_is_windows(request.facts.is_windows()) {
    if (m_is_windows && std::ranges::count(expected_frameworks(request), stack::Packaging::toolkit,
                                           &stack::Framework::packaging) > 0) {
      return;  // On Windows such a framework searches only the Path.
    }
    // Wheels find these through their run paths, which come after the variable.
    m_environment.append(library_variable(request.facts), python.library_folders);
  }

  Checks run(const Cards& cards) {
    if (!m_environment.caveat.empty()) {
      m_checks.push_back({"shell", CheckStatus::skipped, m_environment.caveat});
    }
    if (m_request.expected) {
      load_expected(*m_request.expected);
    } else {
      load_any();
    }
    check_nvcc();
    for (const auto& library : m_loaded) {
      if (includes(k_exercised, library_stem(library))) {
        exercise(library, cards);
      }
    }
    if (m_request.depth == Depth::full && !m_is_windows) {
      check_nccl(cards);
    }
    return m_checks;
  }

 private:
  [[nodiscard]] Job job(const std::string& id, const Strings& arguments) const {
    return probe_job(id, arguments, m_environment, m_request.time_limit);
  }

  [[nodiscard]] Checks load(const Strings& libraries) const {
    Strings arguments{"load"};
    append(arguments, libraries);
    return libraries.empty() ? Checks{} : run_job(job("libraries", arguments)).checks;
  }

  [[nodiscard]] std::string folder_on_path(const std::string& dll) const {
    return folder_with(dll, host::searched_folders(m_environment.value("SYSTEMROOT"),
                                                   m_environment.value("PATH")));
  }

  // A library that only lacks a dependency is not absent, although Windows gives one reason for
  // both.
  [[nodiscard]] bool is_absent(const Check& check) const {
    if (m_is_windows) {
      return check.status == CheckStatus::fail && folder_on_path(check.id).empty();
    }
    return check.lacks_file;
  }

  void keep(const Check& check) {
    m_checks.push_back(check);
    if (check.status == CheckStatus::pass) {
      m_loaded.push_back(check.id);
    }
  }

  void load_expected(const Expectation& expected) {
    for (Check check : load(expected.libraries)) {
      if (const std::string title = may_link_in(check.id, m_request);
          is_absent(check) && !title.empty()) {
        check = {check.id, CheckStatus::skipped, "not a file of its own in " + title + "'s wheels"};
      } else if (check.status == CheckStatus::fail) {
        check.detail += whereabouts(check, expected);
      }
      keep(check);
    }
  }

  [[nodiscard]] std::string whereabouts(const Check& check, const Expectation& expected) const {
    if (!is_absent(check)) {
      return m_is_windows ? fmt::format("; it is in {}, but is damaged or lacks a DLL of its own",
                                        folder_on_path(check.id))
                          : "";
    }
    const std::string folder = folder_with(check.id, likely_folders(expected));
    if (folder.empty()) {
      return m_is_windows ? fmt::format("; {} was not found on the Path", check.id) : "";
    }
    return m_is_windows
               ? fmt::format("; {} was not found on the Path, and is in {}", check.id, folder)
               : fmt::format("; it is in {}, which the user's shell does not search", folder);
  }

  // With no recipe, only libraries that can be exercised are loaded: the wheels' copy, or else the
  // newest.
  void load_any() {
    for (const auto name : k_exercised) {
      Strings releases = m_request.known_libraries;
      std::erase_if(releases, [&](const auto& library) { return library_stem(library) != name; });
      const auto in_wheel = std::ranges::find_if(releases, [&](const std::string& library) {
        return !folder_with(library, m_python.library_folders).empty();
      });
      const Checks tried = load(in_wheel != releases.end() ? Strings{*in_wheel} : releases);
      const auto found =
          std::ranges::find_if_not(tried, [&](const Check& check) { return is_absent(check); });
      keep(found != tried.end()
               ? *found
               : Check{std::string(name), CheckStatus::skipped, "none is on the library path"});
    }
  }

  [[nodiscard]] Strings likely_folders(const Expectation& expected) const {
    Strings folders;
    if (expected.conda_prefix) {
      folders.push_back((*expected.conda_prefix / (m_is_windows ? "Library/bin" : "lib")).str());
    }
    if (m_is_windows) {
      append(folders,
             host::usual_dll_folders(host::Probe(m_request.files), m_environment.user.home));
      append(folders, m_python.library_folders);
      return folders;
    }
    for (const auto& name : host::Probe(m_request.files).list("/usr/local")) {
      if (name.starts_with("cuda")) {
        folders.push_back("/usr/local/" + name + "/lib64");
      }
    }
    return folders;
  }

  [[nodiscard]] std::string folder_with(const std::string& library, const Strings& folders) const {
    const auto found = std::ranges::find_if(folders, [&](const std::string& folder) {
      return host::Probe(m_request.files).has(folder + "/" + library);
    });
    return found == folders.end() ? "" : *found;
  }

  void check_nvcc() {
    const bool is_promised = m_request.expected && m_request.expected->has_nvcc;
    if (!is_promised && m_request.expected) {
      return;
    }
    try {
      const CommandResult result =
          host::run(m_environment.launch({"nvcc", "--version"}, m_request.time_limit));
      m_checks.push_back(
          judge_nvcc(result, is_promised ? m_request.expected->find("cuda")->version : ""));
    } catch (const Error& error) {
      m_checks.push_back(is_promised ? Check{"nvcc", CheckStatus::fail, error.what()}
                                     : Check{"nvcc", CheckStatus::skipped, "none is on the PATH"});
    }
  }

  static Check judge_nvcc(const CommandResult& result, const std::string& wanted) {
    const Strings words = split_words(replace_all(result.out, ",", " "));
    const auto label = std::ranges::find(words, "release");
    if (!result.ok() || std::distance(label, words.end()) < 2) {
      return {.id = "nvcc",
              .status = CheckStatus::fail,
              .detail = "`nvcc --version` names no release",
              .output = result.out + result.err};
    }
    const std::string& release = *std::next(label);
    if (!wanted.empty() && !(wanted + ".").starts_with(release + ".") &&
        !release.starts_with(wanted + ".")) {
      return {"nvcc", CheckStatus::fail,
              fmt::format("the first on the PATH is release {}, and the stack's toolkit is {}",
                          release, wanted)};
    }
    return {"nvcc", CheckStatus::pass, "release " + release};
  }

  // This runs on each card, since a library may have code for one and not for another.
  void exercise(const std::string& library, const Cards& cards) {
    const std::string name = library_stem(library);
    if (cards.working.empty()) {
      m_checks.push_back({name, CheckStatus::skipped, "no GPU is free and working"});
    }
    std::vector<Job> jobs;
    for (const auto& number : cards.working) {
      jobs.push_back(job(fmt::format("{}.gpu{}", name, number), {name, library, number}));
    }
    for (const auto& report : run_jobs(jobs)) {
      append(m_checks, report.checks);
    }
  }

  void check_nccl(const Cards& cards) {
    const std::string library = "libnccl.so.2";
    const auto skip = [&](const char* reason) {
      m_checks.push_back({"nccl", CheckStatus::skipped, reason});
    };
    if (cards.working.size() < 2) {
      skip("an all-reduce needs two GPUs that are free and working");
    } else if (cards.has_mig) {
      skip("NCCL does not join MIG instances");
    } else if (is_absent(load({library}).front())) {
      skip("no NCCL is on the library path");
    } else {
      Strings arguments{"nccl", library};
      append(arguments, cards.working);
      append(m_checks, run_job(job("nccl", arguments)).checks);
    }
  }

  const Request& m_request;
  const PythonSurvey& m_python;
  host::UserEnvironment m_environment;
  bool m_is_windows;
  Checks m_checks;
  Strings m_loaded;
};

}  // namespace

Checks library_checks(const Request& request, const PythonSurvey& python, const Cards& cards) {
  return LibraryStage(request, python).run(cards);
}

}  // namespace provision::verify
