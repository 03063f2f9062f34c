#include "doctor/machine/python.hpp"

#include "packages/conda/tool.hpp"
#include "stack/packages.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"

namespace provision::doctor {

using namespace stack;

Python::Python(const host::FileView& files, const Path& interpreter, const User& user,
               bool user_site, const Catalog& catalog)
    : program(interpreter),
      has_user_site(user_site),
      site(files, {.python = interpreter, .user_site = user_site}, user),
      m_probe(files) {
  if (const Path prefix = prefix_of(program); m_probe.has((prefix / "conda-meta").str())) {
    conda_prefix = prefix;
    conda = read_conda_records(files, prefix);
  }
  add_tensorflow(catalog);
  add_pytorch(catalog);
  add_jax(catalog);
}

const Framework* Python::framework(std::string_view table) const {
  const auto found = std::ranges::find(frameworks, table, &Framework::table);
  return found == frameworks.end() ? nullptr : &*found;
}

std::string Python::version_of(const std::string& package) const {
  const std::string version = site.version_of(package);
  return leading_version(version.empty() && conda.contains(package) ? conda.at(package).version
                                                                    : version);
}

bool Python::is_from_conda(const std::string& package) const {
  const auto folder = site.folder_of(package);
  const std::string installer = folder ? m_probe.text((*folder / "INSTALLER").str()) : "";
  return installer.empty() ? conda.contains(package == "torch" ? "pytorch" : package)
                           : installer == "conda";
}

std::string Python::setting(const std::string& package, const std::string& name) const {
  const auto folder = site.folder_of(package);
  const std::string text =
      folder ? m_probe.text((folder->parent() / package / "version.py").str()) : "";
  for (const auto& line : split_lines(text)) {
    if (line.substr(0, line.find_first_of(" :=")) == name && contains(line, "=")) {
      return replace_all(replace_all(trim(line.substr(line.find('=') + 1)), "'", ""), "\"", "");
    }
  }
  return {};
}

Strings Python::wheel_folders(const std::string& package, const std::string& part) const {
  Strings folders;
  if (const auto folder = site.folder_of(package)) {
    const Path top = folder->parent() / "nvidia";
    for (const auto& name : m_probe.list(top.str())) {
      if (const Path path = top / name / part; m_probe.has(path.str())) {
        folders.push_back(path.str());
      }
    }
  }
  return folders;
}

Framework Python::framework_of(const std::string& table, const std::string& package,
                               const Catalog& catalog) const {
  Framework found{table, package, version_of(package)};
  for (const auto& row : catalog.rows(table)) {
    if (is_within(found.version, row["version"].text)) {
      found.row = row;
      break;
    }
  }
  // Nightlies and vendors' builds have marks of their own, and distributions keep theirs in
  // /usr/lib.
  const std::string mark = site.version_of(package).substr(found.version.size());
  found.stock =
      !is_from_conda(package) &&
      !site.folder_of(package).value_or(Path()).is_within(Path("/usr/lib/python3")) &&
      (mark.empty() || mark.starts_with(".post") || mark.starts_with("+cu") || mark == "+cpu");
  return found;
}

void Python::add_tensorflow(const Catalog& catalog) {
  for (const std::string package : {"tensorflow-gpu", "tensorflow", "tensorflow-cpu"}) {
    if (leading_version(site.version_of(package)).empty()) {
      continue;
    }
    Framework found = framework_of("tensorflow", package, catalog);
    found.cpu_only =
        package != "tensorflow-gpu" && package != found.row["package"].text_or("tensorflow");
    found.cpu_only =
        found.cpu_only ||
        (program.is_windows() && windows_build("tensorflow", found.version, catalog) == nullptr);
    found.cuda = found.stock && !found.cpu_only ? found.row["cuda"].text : "";
    frameworks.push_back(found);
    return;
  }
}

void Python::add_pytorch(const Catalog& catalog) {
  if (leading_version(site.version_of("torch")).empty()) {
    return;
  }
  Framework found = framework_of("pytorch", "torch", catalog);
  const std::string cuda = setting("torch", "cuda");
  const std::string version = site.version_of("torch");
  found.cuda = cuda.empty() ? cuda_of_tag(version) : first_numbers(leading_version(cuda), 2);
  const bool is_for_others = contains(version, "+") && !contains(version, "+cpu");
  const bool says_cpu = cuda == "None" || version.ends_with("+cpu") ||
                        (is_from_conda("torch") && conda.contains("pytorch") &&
                         contains(conda.at("pytorch").build, "cpu"));
  found.cpu_only = found.cuda.empty() && says_cpu && !is_for_others &&
                   leading_version(setting("torch", "hip")).empty();
  frameworks.push_back(found);
}

void Python::add_jax(const Catalog& catalog) {
  if (leading_version(site.version_of("jax")).empty()) {
    return;
  }
  Framework found = framework_of("jax", "jax", catalog);
  for (const auto& build : found.row["builds"].texts()) {
    if (const std::string plugin = "jax-cuda" + first_numbers(build, 1) + "-plugin";
        found.stock && !site.version_of(plugin).empty()) {
      found.cuda = build;
    }
  }
  frameworks.push_back(found);
}

}  // namespace provision::doctor
