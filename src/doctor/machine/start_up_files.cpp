#include "doctor/machine/start_up_files.hpp"

namespace provision::doctor {
namespace {

size_t name_size(std::string_view text) {
  size_t size = 0;
  while (size < text.size() && is_word(text.substr(size, 1), "_")) {
    ++size;
  }
  return size;
}

// Reads one word of sh. It knows quotes, $NAME, ${NAME}, ${NAME:+WORD} and ${NAME:-WORD}.
class Word {
 public:
  Word(std::string_view text, const Variables& variables) : m_rest(text), m_variables(variables) {}

  std::optional<std::string> expand() {
    const std::string value = until(" \t;", 0);
    const bool is_all = trim(m_rest).empty() || trim(m_rest).find_first_of("#;") == 0;
    return m_plain && is_all ? std::optional(value) : std::nullopt;
  }

 private:
  bool take(std::string_view start) {
    const bool is_there = m_rest.starts_with(start);
    m_rest.remove_prefix(is_there ? start.size() : 0);
    return is_there;
  }

  std::string until(std::string_view ends, int depth) {
    constexpr int k_deepest = 8;
    std::string value;
    m_plain = m_plain && depth < k_deepest;
    while (m_plain && !m_rest.empty() && !contains(ends, m_rest.substr(0, 1))) {
      if (take("\"")) {
        value += until("\"", depth + 1);
        m_plain = m_plain && take("\"");
      } else if (ends != "\"" && take("'")) {
        const std::string_view quoted = m_rest.substr(0, m_rest.find('\''));
        value += quoted;
        m_plain = take(quoted) && take("'");
      } else if (take("$")) {
        value += reference(depth);
      } else {
        m_plain = !contains("`\\(", m_rest.substr(0, 1));
        value += m_rest.front();
        m_rest.remove_prefix(1);
      }
    }
    return value;
  }

  std::string reference(int depth) {
    const bool braced = take("{");
    const std::string name(m_rest.substr(0, name_size(m_rest)));
    take(name);
    std::string value = m_variables.contains(name) ? m_variables.at(name) : "";
    if (braced && take(":+")) {
      const std::string other = until("}", depth + 1);
      value = value.empty() ? "" : other;
    } else if (braced && take(":-")) {
      const std::string other = until("}", depth + 1);
      value = value.empty() ? other : value;
    }
    m_plain = m_plain && !name.empty() && (!braced || take("}"));
    return value;
  }

  std::string_view m_rest;
  const Variables& m_variables;
  bool m_plain = true;
};

// Of a shell's variables, only those that it exports reach a program.
struct Shell {
  Variables variables;
  Strings exported{"PATH", "HOME", "CONDA_PREFIX"};
  bool exports_all = false;
};

void read_line(std::string line, Shell& shell) {
  if (line.starts_with("unset ")) {
    for (const auto& name : split_words(line)) {
      shell.variables.erase(name);
      std::erase(shell.exported, name);
    }
    return;
  }
  bool is_exported = shell.exports_all;
  // provision's own scripts use the first form to add a folder that is not yet in a list.
  for (const std::string_view start : {"  *) export ", "export "}) {
    is_exported = is_exported || line.starts_with(start);
    line.erase(0, line.starts_with(start) ? start.size() : 0);
  }
  const size_t size = name_size(line);
  if (size == 0 || !line.substr(size).starts_with('=')) {
    append(shell.exported, is_exported ? split_words(line) : Strings{});
    return;
  }
  if (is_exported || contains(line, "; export ")) {
    shell.exported.push_back(line.substr(0, size));
  }
  if (const auto value = Word(std::string_view(line).substr(size + 1), shell.variables).expand()) {
    shell.variables[line.substr(0, size)] = *value;
  }
}

void read_file(const host::Probe& probe, const Path& file, Shell& shell) {
  shell.exports_all = file == Path("/etc/environment");
  for (const auto& line : split_lines(probe.start(file.str(), host::k_longest_probe))) {
    read_line(line, shell);
  }
}

void read_folder(const host::Probe& probe, const Path& folder, Shell& shell) {
  for (const auto& name : probe.list(folder.str())) {
    if (name.ends_with(".sh")) {
      read_file(probe, folder / name, shell);
    }
  }
}

}  // namespace

Variables read_start_up_files(const host::Probe& probe, const std::optional<User>& user,
                              const std::optional<Path>& conda_prefix) {
  Shell shell{{{"PATH", "/usr/local/bin:/usr/bin:/bin"}}};
  Variables& variables = shell.variables;
  if (user) {
    variables["HOME"] = user->home.str();
  }
  read_file(probe, Path("/etc/environment"), shell);
  read_folder(probe, Path("/etc/profile.d"), shell);
  read_file(probe, Path("/etc/bash.bashrc"), shell);
  if (user) {
    for (const char* name : {".profile", ".bash_profile", ".bashrc"}) {
      read_file(probe, user->home / name, shell);
    }
  }
  if (conda_prefix) {
    variables["CONDA_PREFIX"] = conda_prefix->str();
    variables["PATH"] = (*conda_prefix / "bin").str() + ":" + variables["PATH"];
  }
  if (variables.contains("CONDA_PREFIX")) {
    read_folder(probe, Path() / variables["CONDA_PREFIX"] / "etc/conda/activate.d", shell);
  }
  std::erase_if(variables, [&](const auto& each) { return !includes(shell.exported, each.first); });
  return variables;
}

Variables read_activation(const host::Probe& probe, Variables variables, const Path& prefix) {
  Shell shell{std::move(variables)};
  shell.variables["CONDA_PREFIX"] = prefix.str();
  read_folder(probe, prefix / "etc/conda/activate.d", shell);
  return shell.variables;
}

}  // namespace provision::doctor
