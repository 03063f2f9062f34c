#include "inspect/inspect.hpp"

#include <fmt/core.h>

#include <list>

#include "inspect/subject.hpp"
#include "stack/releases.hpp"

namespace provision::inspect {

namespace {

class Inspection {
 public:
  Inspection(const Contents& contents, Binaries& binaries, const Request& request,
             const stack::Catalog& catalog)
      : m_contents(contents),
        m_request(request),
        m_catalog(catalog),
        m_system{binaries},
        m_report{.cards = request.cards, .driver = request.driver, .notes = contents.notes} {
    if (!request.wants_gpu) {
      m_report.cards.clear();
    } else if (request.cards.empty()) {
      m_report.has_usual_cards = true;
      m_report.cards = cards_from(
          stack::named_cards(Value::list_of(listed_names("usual-cards", catalog)), catalog));
    }
  }

  Report run() {
    for (const auto& package : m_contents.packages) {
      add_subject(package);
    }
    if (!m_subjects.empty()) {
      describe_system();
    }
    // A framework comes first, since others are loaded after it.
    m_subjects.sort([](const Subject& one, const Subject& other) {
      return one.rules.first("provides").is_set() && !other.rules.first("provides").is_set();
    });
    std::optional<Process> start;
    if (m_contents.python && !m_subjects.empty() && m_request.judges_loading) {
      start.emplace(m_system, *m_contents.python);
    }
    if (!m_request.judges_loading || !reports_broken_python(start)) {
      for (Subject& subject : m_subjects) {
        judge(subject, start);
      }
    }
    note_what_is_harmless();
    std::ranges::stable_sort(m_report.findings, std::greater(), &Finding::verdict);
    for (const auto& package : m_report.packages) {
      m_report.verdict = std::max(m_report.verdict, package.verdict);
    }
    return m_report;
  }

 private:
  // Most packages have no binaries, and conda's plain libraries matter only to those that load
  // them.
  void add_subject(const Package& package) {
    const auto is_telling = [&](const Path& path) {
      if (!m_contents.python || path.is_within(package.site)) {
        return true;
      }
      const Binary* binary = m_system.binaries.at(path);
      return binary != nullptr && binary->has_kernels();
    };
    if (std::ranges::any_of(package.libraries, is_telling) ||
        (m_request.wants_gpu && Rules(package, m_catalog).first("compilers").is_set())) {
      m_subjects.emplace_back(package, m_contents, m_system, m_catalog);
    }
  }

  // Returns the processor of the interpreter, or else of the first library.
  [[nodiscard]] std::string processor_of_target() const {
    const Binary* first = m_contents.python ? m_system.binaries.at(*m_contents.python) : nullptr;
    const bool is_own = m_contents.python && first != nullptr && first->elf &&
                        first->elf->processor != m_request.facts.arch;
    if (is_own) {
      return first->elf->processor;
    }
    std::string found;
    for (const auto& subject : m_subjects) {
      for (const auto& [path, binary] : subject.files) {
        if (!m_contents.python && binary != nullptr && binary->elf &&
            found != m_request.facts.arch) {
          found = binary->elf->processor;
        }
      }
    }
    return found.empty() ? m_request.facts.arch : found;
  }

  void describe_system() {
    const Facts& facts = m_request.facts;
    const bool is_described = m_request.is_elsewhere || facts.image;
    m_system.processor = is_described ? facts.arch : processor_of_target();
    m_system.assumed = listed_names("driver", m_catalog);
    for (const auto& row : m_catalog.rows("load_faults")) {
      append(m_system.known_symbols, row["symbols"].texts());
    }
    if (m_system.processor != facts.arch) {
      m_report.notes.push_back(fmt::format(
          "The files are for {}, so this system's libraries were left out.", m_system.processor));
    }
    if (m_request.is_elsewhere || m_system.processor != facts.arch) {
      append(m_system.assumed, listed_names("system", m_catalog));
      m_system.glibc = m_request.is_elsewhere ? m_catalog.platform(facts)["glibc"].text : "";
    } else {
      m_system.variables = m_request.variables ? m_request.variables() : Variables{};
      m_system.path = &m_path.emplace(m_system.binaries.files(), facts, m_system.variables);
      read_system_libraries();
    }
    const auto tunables = m_system.variables.find("GLIBC_TUNABLES");
    m_system.allows_executable_stack =
        m_system.glibc.empty() ||
        m_catalog.meets_threshold("glibc-allows-executable-stack", m_system.glibc) ||
        (tunables != m_system.variables.end() && contains(tunables->second, "rtld.execstack=2"));
  }

  void read_system_libraries() {
    for (const auto& path : m_system.path->system_candidates("libc.so.6")) {
      const Binary* libc = m_system.binaries.at(path);
      if (m_system.glibc.empty() && libc != nullptr && libc->elf &&
          libc->elf->processor == m_system.processor) {
        m_system.glibc = glibc_of(*libc->elf);
      }
    }
    // With forward compatibility the library is newer than the driver, and it decides.
    const auto library = m_system.path->find("libcuda.so.1");
    if (!library || !contains(library->real.str(), "compat") || !contains(library->version, ".")) {
      return;
    }
    if (m_request.compat.empty() && is_below(stack::first_numbers(library->version, 1),
                                             stack::first_numbers(m_request.driver, 1))) {
      m_outdated = library;
    } else if (is_below(m_request.driver, library->version)) {
      m_compatible = library->version;
      m_report.notes.push_back(
          fmt::format("cuda-compat stands for driver {} on data-centre cards.", m_compatible));
    }
  }

  [[nodiscard]] const Subject* framework_of(const Subject& subject) const {
    if (!m_contents.python || subject.rules.first("provides").is_set()) {
      return nullptr;
    }
    for (const Subject& other : m_subjects) {
      const Strings provided = other.rules.all("provides");
      const auto links_it = [&](const Subject::File& file) {
        return file.binary != nullptr && needs_any(*file.binary, provided);
      };
      if (!provided.empty() && (other.process || !m_request.judges_loading) &&
          (includes(subject.rules.all("after"), other.package.name) ||
           std::ranges::any_of(subject.files, links_it))) {
        return &other;
      }
    }
    return nullptr;
  }

  void judge(Subject& subject, const std::optional<Process>& start) {
    PackageReport report{subject.package.name, subject.package.version};
    for (const auto& [path, binary] : subject.files) {
      if (binary != nullptr) {
        report.architectures.insert(binary->code.architectures.begin(),
                                    binary->code.architectures.end());
      }
    }
    subject.framework = framework_of(subject);
    choose_files(subject);
    if (!start) {
      report.takes = m_request.judges_loading ? judge_alone(subject) : Strings{};
    } else if (const Subject* framework = subject.framework; framework == nullptr) {
      judge_loading(subject, *start, m_request.wants_gpu);
    } else if (has_import_fault(*framework)) {
      subject.has_failed = true;
      report.verdict = Verdict::unknown;
      m_report.notes.push_back(fmt::format("{} was not loaded, since {} does not load.",
                                           report.name, framework->package.name));
    } else if (framework->process) {
      judge_loading(subject, *framework->process, m_request.wants_gpu);
    }
    report.by_card.resize(m_report.cards.size());
    if (!m_request.wants_gpu) {
      std::erase_if(subject.findings, [](const Finding& each) { return each.is_about_gpu; });
    } else if (!has_import_fault(subject)) {
      judge_without_kernels(subject, m_report.cards);
      judge_kernels(subject, m_report.cards,
                    {m_request.driver, m_compatible.empty() ? m_request.compat : m_compatible,
                     m_request.facts.wsl, m_outdated},
                    report);
    }
    settle(subject, report);
  }

  static bool has_import_fault(const Subject& subject) {
    return std::ranges::any_of(subject.findings, [](const Finding& finding) {
      return finding.verdict == Verdict::cannot && !finding.is_about_gpu;
    });
  }

  void settle(const Subject& subject, PackageReport report) {
    report.uses_gpu = !report.architectures.empty() || !report.least_driver.empty() ||
                      subject.rules.first("compilers").is_set();
    for (const auto& finding : subject.findings) {
      report.uses_gpu = report.uses_gpu || finding.is_about_gpu;
      report.verdict =
          std::max(report.verdict, finding.cards.empty() ? finding.verdict : Verdict::runs);
    }
    for (size_t i = 0; i < report.by_card.size(); ++i) {
      report.by_card[i] = std::max(report.by_card[i], report.verdict);
      for (const auto& finding : subject.findings) {
        if (includes(finding.cards, m_report.cards[i].name)) {
          report.by_card[i] = std::max(report.by_card[i], finding.verdict);
        }
      }
    }
    const bool is_useless =
        std::ranges::all_of(report.by_card, [](Verdict each) { return each == Verdict::cannot; });
    for (const Verdict each : report.by_card) {
      const bool is_lowered = each == Verdict::cannot && m_report.has_usual_cards && !is_useless;
      report.verdict = std::max(report.verdict, is_lowered ? Verdict::partly : each);
    }
    append(m_report.findings, subject.findings);
    m_report.packages.push_back(std::move(report));
  }

  // Returns why the interpreter does not start with these packages, or empty text.
  [[nodiscard]] std::string python_problem(const std::optional<Process>& start) const {
    // A conda environment need not hold a Python.
    if (!m_contents.python || (m_contents.is_conda && m_contents.find("python") == nullptr)) {
      return {};
    }
    if (m_system.binaries.at(*m_contents.python) == nullptr) {
      return "The environment's interpreter is gone.";
    }
    if (!m_contents.former_python.empty()) {
      return fmt::format("Its packages are for {}, and the interpreter is now another.",
                         m_contents.former_python);
    }
    const auto failure = start ? start->start_failure : std::nullopt;
    return failure && failure->kind == LoadFailure::Kind::library
               ? fmt::format("It needs {}, which the loader does not find.", failure->name)
               : "";
  }

  // Returns whether nothing else is worth judging. The interpreter of another machine may be there.
  bool reports_broken_python(const std::optional<Process>& start) {
    const std::string problem = python_problem(start);
    if (problem.empty()) {
      return false;
    }
    const bool is_seen =
        !m_request.is_elsewhere && (m_subjects.empty() || m_system.path != nullptr);
    const Verdict verdict = is_seen ? Verdict::cannot : Verdict::unknown;
    m_report.packages.push_back(
        {"python", "", verdict, std::vector(m_report.cards.size(), verdict)});
    m_report.findings.push_back(
        {.id = m_contents.former_python.empty() ? "library-damaged" : "python-abi-mismatch",
         .verdict = verdict,
         .package = "python",
         .file = m_contents.python.value_or(Path()),
         .cause = problem,
         .fix = "Install that Python again, or make the environment anew.",
         .is_about_gpu = false});
    return is_seen;
  }

  // Unmet requirements and mixed toolkits count against a package only if it does not load.
  void note_what_is_harmless() {
    std::map<std::string, std::string> users;
    for (const Subject& subject : m_subjects) {
      if (!subject.cuda.empty() && !subject.package.name.starts_with("nvidia-")) {
        users.emplace(stack::first_numbers(subject.cuda, 1), subject.package.name);
      }
      if (!subject.package.unmet.empty() && !subject.has_failed) {
        const size_t more = subject.package.unmet.size() - 1;
        m_report.notes.push_back(
            subject.package.unmet.front().str() +
            (more > 0 ? fmt::format(", among {} unmet requirements.", more + 1) : "."));
      }
    }
    Strings parts;
    for (const auto& [major, name] : users) {
      parts.push_back(fmt::format("{} uses CUDA {}", name, major));
    }
    if (parts.size() > 1) {
      m_report.notes.push_back(join(parts, ", and ") + ".");
    }
  }

  const Contents& m_contents;
  const Request& m_request;
  const stack::Catalog& m_catalog;
  std::optional<LibraryPath> m_path;
  System m_system;
  std::string m_compatible;
  std::optional<Library> m_outdated;
  std::list<Subject> m_subjects;
  Report m_report;
};

}  // namespace

std::vector<Card> cards_from(const std::vector<stack::WantedCard>& cards) {
  std::vector<Card> found;
  for (const auto& card : cards) {
    if (std::ranges::count(found, card.name, &Card::name) == 0) {
      found.push_back({card.name, capability_number(card.capability)});
    }
  }
  return found;
}

Report inspect(const Contents& contents, Binaries& binaries, const Request& request,
               const stack::Catalog& catalog) {
  return Inspection(contents, binaries, request, catalog).run();
}

}  // namespace provision::inspect
