// This file lists one Python's packages, from conda's and pip's records.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "import/capture.hpp"
#include "import/source.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/site_packages.hpp"
#include "stack/packages.hpp"
#include "stack/releases.hpp"
#include "util/limits.hpp"
#include "util/redact.hpp"

namespace provision::draft {
namespace {

std::string url_in(const std::string& record) {
  const auto json = parse_leniently<nlohmann::json>(record);
  return json.is_object() && json.contains("url") && json["url"].is_string() ? json["url"] : "";
}

class Capturer {
 public:
  Capturer(const Path& python, Setting& setting, const Network& network, Draft& draft)
      : m_setting(setting),
        m_machine(setting.machine),
        m_network(network),
        m_user(m_machine.user.value_or(m_machine.self)),
        m_files(m_machine.files(m_user)),
        m_python(python),
        m_prefix(prefix_of(python)),
        m_draft(draft) {}

  Environment run(const stack::Catalog& catalog) {
    if (is_conda_environment(m_files, m_prefix)) {
      m_records = read_conda_records(m_files, m_prefix);
      name_conda_environment();
    } else {
      name_interpreter();
    }
    add_pip_packages(catalog);
    add_conda_packages();
    add_activation();
    return m_environment;
  }

 private:
  void note(const std::string& text) {
    m_draft.notes.push_back(fmt::format("in {}: {}", m_environment.place, text));
  }

  void name_conda_environment() {
    const std::string name = m_prefix.name();
    const bool is_found_by_name =
        as_name(name, "") == name && conda_prefix(Value::of(name), {}, m_setting) == m_prefix;
    m_environment.key = is_found_by_name ? "name" : "prefix";
    m_environment.place = is_found_by_name ? name : m_machine.shown(m_prefix);
  }

  void name_interpreter() {
    m_environment.key = "python";
    m_environment.place = m_machine.shown(m_python);
    m_environment.user_site = !m_files.inspect(m_prefix / "pyvenv.cfg").exists();
    if (!m_environment.user_site) {
      const std::string base =
          m_python.is_windows() ? "python" : m_machine.shown(m_files.resolve(m_python));
      m_environment.made_by = {base, "-m", "venv", m_machine.shown(m_prefix)};
      note("a copy needs " + base + ", with its venv module");
    }
  }

  void add_pip_packages(const stack::Catalog& catalog) {
    const SitePackages site(m_files, {.python = m_python, .user_site = m_environment.user_site},
                            m_user);
    const auto of_conda = site.installed_by_conda();
    PipPart& pip = m_environment.pip;
    Strings left_out;
    for (const auto& [name, version] : site.versions()) {
      const Path folder = site.folder_of(name).value_or(Path());
      // conda's Python brings these, and its records count unless pip has put in another version.
      const bool is_a_tool = name == "pip" || name == "setuptools" || name == "wheel";
      const auto record = m_records.find(name);
      const bool is_replaced = record != m_records.end() && record->second.version != version;
      if (of_conda.contains(name) || (is_a_tool && !m_records.empty() && !is_replaced)) {
        continue;
      }
      if (m_environment.user_site && !m_machine.is_in_home(folder)) {
        m_has_system_packages = true;
        continue;
      }
      const std::string pin = fmt::format("{}=={}", name, version);
      if (!succeeds([&] { PipRequirement::parse(pin); }) ||
          m_files.inspect(folder / "direct_url.json").exists()) {
        left_out.push_back(name);
        continue;
      }
      pip.packages.push_back({pin});
      const stack::Framework& torch = catalog.framework(stack::Packaging::indexes);
      const Value& index = catalog.row("pytorch_indexes", "cuda", stack::cuda_of_tag(version));
      if (name == torch.package() && index.is_set()) {
        pip.extra_indexes = {index["url"].text};
      } else if (contains(version, "+") && !(index.is_set() && includes(torch.pairs, name))) {
        note(pin + " is not from PyPI; add its index under `extra_indexes`");
      }
      if (m_records.erase(name == torch.package() ? torch.conda.front() : name) > 0) {
        note(fmt::format("pip has replaced conda's {}, which conda may install again on a copy",
                         name));
      }
    }
    if (!left_out.empty()) {
      note("these came from a folder or an address, and are left out: " + join(left_out, ", "));
    }
    if (m_has_system_packages) {
      note("only the user's packages are captured, and not the system's");
    }
  }

  void add_conda_packages() {
    std::set<std::string> seen;
    for (const auto& [name, record] : m_records) {
      m_environment.conda.push_back({fmt::format("{}={}={}", name, record.version, record.build)});
      // The tools write a token as it is, as stars, as <TOKEN>, or not at all.
      const std::string recorded =
          replace_all(url_in(m_files.read(record.file).value_or("")), "/t/<TOKEN>/", "/t/***/");
      const std::string url = m_network.unmirrored(hide_credentials(recorded));
      const std::string channel = channel_of(without_credentials(url)).first;
      if (!channel.empty() && seen.insert(channel).second) {
        m_environment.channels.push_back(channel);
        if (without_credentials(url) != url) {
          note("the channel " + channel + " needs credentials, which are left out");
        }
      }
      if (name == "cudatoolkit" || name == "cuda-version") {
        m_environment.cuda = stack::first_numbers(record.version, 2);
      }
    }
  }

  // A script is copied whole or not at all, since a part of it would replace the whole on apply.
  void add_script(const Path& path) {
    const std::string text = m_files.read(path).value_or("");
    const bool is_private = !path.is_windows() && !m_files.inspect(path).mode.is_public();
    if (is_private || may_hold_secret(text)) {
      note(fmt::format("{} is left out, since it {}; a `file` with a `source` can copy it",
                       m_machine.shown(path),
                       is_private ? "is private" : "seems to hold a secret"));
    } else {
      m_environment.files[m_machine.shown(path)] = text;
    }
  }

  // Guides tell people to add CUDA's paths to the activation scripts by hand.
  void add_activation() {
    std::set<std::string> packaged;
    for (const auto& entry : m_records) {
      for (const auto& file : conda_files(m_files, entry.second)) {
        if (file.starts_with("etc/conda/")) {
          packaged.insert(file);
        }
      }
    }
    for (const std::string folder : {"etc/conda/activate.d/", "etc/conda/deactivate.d/"}) {
      for (const auto& name : m_records.empty() ? Strings{} : m_files.list(m_prefix / folder)) {
        const Path path = m_prefix / folder / name;
        if (!packaged.contains(folder + name) && m_files.inspect(path).type == FileType::regular &&
            m_files.inspect(path).size > 0) {
          add_script(path);
        }
      }
    }
    if (!m_environment.files.empty()) {
      note("activation scripts are copied as they are; look for this machine's paths in them");
    }
    if (contains(m_files.read(m_prefix / "conda-meta/state").value_or(""), "env_vars")) {
      note("the variables of `conda env config vars` are left out");
    }
  }

  Setting& m_setting;
  const Machine& m_machine;
  const Network& m_network;
  User m_user;
  const host::FileView& m_files;
  Path m_python;
  Path m_prefix;
  Draft& m_draft;
  CondaRecords m_records;
  Environment m_environment;
  bool m_has_system_packages = false;
};

}  // namespace

Environment capture_python(const Path& python, Setting& setting, const Network& network,
                           const stack::Catalog& catalog, Draft& draft) {
  return Capturer(python, setting, network, draft).run(catalog);
}

}  // namespace provision::draft
