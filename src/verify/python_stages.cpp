// These stages run the programs of scripts/ in the user's Python, and in their Jupyter kernel.

#include <nlohmann/json.hpp>

#include "host/facts.hpp"
#include "util/embedded.hpp"
#include "util/error.hpp"
#include "verify/runner.hpp"

namespace provision::verify {
namespace {

std::string embedded_script(const std::string& name) {
  const std::string file = "src/verify/scripts/" + name + ".py";
  const auto text = find_embedded(file);
  if (!text) {
    throw Error("this program was built without " + file);
  }
  return std::string(*text);
}

// The harness takes the place of its import, so that nothing is written to disk.
std::string program_of(const std::string& name) {
  Strings lines = split_lines(embedded_script(name));
  const bool imports_harness = std::erase_if(lines, [](const std::string& line) {
                                 return line.starts_with("from harness import");
                               }) > 0;
  return (imports_harness ? embedded_script("harness") : "") + join(lines, "\n") + "\n";
}

// A JSON array of strings is a Python list too.
std::string program_of(const stack::Framework& framework) {
  if (framework.check.empty()) {
    return program_of(framework.script);
  }
  const nlohmann::json row =
      Strings{framework.name, framework.title, framework.module, framework.check};
  return program_of("catalog_check") + "check_row(*" + row.dump() + ")\n";
}

// An import alone can take a minute on a cold disk.
Job python_job(const std::string& id, const Strings& arguments, host::UserEnvironment environment,
               const Request& request, const Cards& cards) {
  environment.variables["PYTHONDONTWRITEBYTECODE"] = "1";
  if (cards.count > 0) {
    environment.variables["PROVISION_GPUS"] = std::to_string(cards.count);
  }
  return {id, environment.launch(arguments,
                                 request.time_limit * (request.depth == Depth::full ? 10 : 5))};
}

std::string usual_python(const Request& request) {
  return request.facts.is_windows() ? "python" : "python3";
}

stack::Frameworks frameworks_to_check(const Request& request, const PythonSurvey& python) {
  if (request.expected) {
    return expected_frameworks(request);
  }
  stack::Frameworks found = request.frameworks;
  std::erase_if(
      found, [&](const stack::Framework& each) { return !includes(python.frameworks, each.name); });
  return found;
}

// Returns "TensorFlow, PyTorch or JAX".
std::string any_of_titles(const stack::Frameworks& frameworks) {
  Strings titles;
  std::ranges::transform(frameworks, std::back_inserter(titles), &stack::Framework::title);
  return join({titles.begin(), titles.end() - 1}, ", ") + " or " + titles.back();
}

// A framework opens every card, and would take the last of their memory from those at work.
std::optional<Check> wait_for_cards(const std::string& id, const Cards& cards) {
  if (cards.count == 0 || cards.busy < cards.count) {
    return std::nullopt;
  }
  return Check{.id = id, .status = CheckStatus::skipped, .detail = "no GPU is free", .busy = true};
}

}  // namespace

stack::Frameworks expected_frameworks(const Request& request) {
  stack::Frameworks found;
  if (!request.expected) {
    return found;
  }
  for (const auto& each : request.frameworks) {
    if (each.packaging != stack::Packaging::wheels &&
        request.expected->find(each.name) != nullptr) {
      found.push_back(each);
    }
  }
  append(found, request.expected->site_frameworks);
  return found;
}

PythonSurvey survey_python(const Request& request) {
  if (request.expected && !request.expected->python) {
    return {};
  }
  const std::string program =
      request.expected ? request.expected->python->str() : usual_python(request);
  Strings arguments{program, "-c", program_of("survey")};
  for (const auto& framework : request.frameworks) {
    arguments.push_back(framework.name + "=" + framework.module);
  }
  Report report = run_job(python_job("python", arguments, request.environment, request, {}));
  if (report.met_trouble()) {
    return {.trouble = request.expected ? report.checks : Checks{}};
  }
  return {report.fact("python"), report.facts["framework"], report.facts["libraries"]};
}

Checks framework_checks(const Request& request, const PythonSurvey& python, const Cards& cards) {
  const stack::Frameworks frameworks = frameworks_to_check(request, python);
  if (frameworks.empty() && !request.expected) {
    return {{"framework", CheckStatus::skipped,
             python.program.empty()
                 ? "no " + usual_python(request) + " on the PATH runs"
                 : python.program + " has no " + any_of_titles(request.frameworks)}};
  }
  if (python.program.empty()) {
    return python.trouble;
  }
  Checks checks;
  for (const auto& framework : frameworks) {
    const std::string& name = framework.name;
    const Strings arguments{python.program, "-c", program_of(framework),
                            std::string(name_of(request.depth))};
    const auto busy = wait_for_cards(name, cards);
    append(checks,
           busy ? Checks{*busy}
                : run_job(python_job(name, arguments, request.environment, request, cards)).checks);
  }
  return checks;
}

Checks jupyter_checks(const Request& request, const PythonSurvey& python, const Cards& cards) {
  if (!request.expected || !request.expected->kernel_folder) {
    return {};
  }
  if (python.program.empty()) {
    return {{"jupyter", CheckStatus::skipped, "the stack's Python does not run"}};
  }
  if (const auto busy = wait_for_cards("jupyter", cards)) {
    return {*busy};
  }
  Strings arguments{python.program, "-c", program_of("jupyter_check"),
                    request.expected->kernel_folder->str(), std::string(name_of(request.depth))};
  // Windows takes 32,767 characters for a whole command line, and as many for each variable.
  host::UserEnvironment environment = request.plain_environment();
  for (const auto& framework : frameworks_to_check(request, python)) {
    arguments.push_back("PROVISION_PROGRAM_" + std::to_string(arguments.size()));
    environment.variables[arguments.back()] = program_of(framework);
  }
  return run_job(python_job("jupyter", arguments, environment, request, cards)).checks;
}

}  // namespace provision::verify
