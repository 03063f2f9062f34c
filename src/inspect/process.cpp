#include "inspect/process.hpp"

#include "stack/releases.hpp"

namespace provision::inspect {

namespace {

using Kind = LoadFailure::Kind;

constexpr size_t k_most_libraries = 4096;

bool matches_a_glob(const Strings& globs, std::string_view text) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return matches_glob(glob, text); });
}

std::string glibc_in(const std::string& version) {
  return version.starts_with("GLIBC_") ? stack::leading_version(version.substr(6, 12)) : "";
}

const Elf* elf_of(const Process::Object& object) {
  return object.binary != nullptr && object.binary->elf ? &*object.binary->elf : nullptr;
}

// An entry that depends on the working folder is left out, since nothing may rely on that.
void add_candidates(const Strings& folders, const Path& origin, const std::string& name,
                    std::vector<Path>& paths) {
  for (const auto& folder : folders) {
    const std::string text =
        replace_all(replace_all(folder, "${ORIGIN}", origin.str()), "$ORIGIN", origin.str());
    if (text.starts_with('/')) {
      paths.push_back(Path(text) / name);
    }
  }
}

}  // namespace

bool is_below(const std::string& have, const std::string& least) {
  return !have.empty() && !least.empty() &&
         stack::dotted(have) < stack::dotted(stack::first_numbers(least, split(have, '.').size()));
}

std::string glibc_of(const Elf& elf) {
  std::string highest;
  const auto consider = [&](const std::string& version) {
    if (const std::string glibc = glibc_in(version); highest.empty() || is_below(highest, glibc)) {
      highest = glibc;
    }
  };
  for (const auto& version : elf.defined_versions) {
    consider(elf.soname.starts_with("libc.so") ? version.second : "");
  }
  for (const auto& version : elf.needed_versions) {
    consider(version.second.is_weak ? "" : version.second.name);
  }
  return highest;
}

Process::Process(System& system, const Path& python) : m_system(&system) {
  if (const Binary* binary = system.binaries.at(python); binary != nullptr && binary->elf) {
    m_objects.push_back({binary, binary->path});
    m_global = {0};
    start_failure = map_closure(0, m_global);
    // Where no file defines Python's own symbols, as for a script, all of them are assumed.
    m_has_interpreter = !start_failure && std::ranges::any_of(m_objects, [](const Object& object) {
      const Elf* elf = elf_of(object);
      return elf != nullptr && elf->defines(Symbol("Py_Initialize"));
    });
  }
  const auto preloaded = system.variables.find("LD_PRELOAD");
  for (const auto& name : preloaded == system.variables.end()
                              ? Strings{}
                              : split_words(replace_all(preloaded->second, ":", " "))) {
    load(name, std::nullopt, true);  // The loader goes on without one that it cannot load.
  }
}

std::optional<LoadFailure> Process::open(const Path& file, bool is_global) {
  return load(file.str(), std::nullopt, is_global);
}

std::optional<LoadFailure> Process::open_by_name(const std::string& name, const Path& caller) {
  const Binary* binary = m_system->binaries.at(caller);
  const auto found = std::ranges::find(m_objects, binary, &Object::binary);
  const bool is_loaded = binary != nullptr && found != m_objects.end();
  auto failure = load(
      name, is_loaded ? std::optional<size_t>(found - m_objects.begin()) : std::nullopt, false);
  if (failure && failure->file.is_root()) {
    failure->file = caller;
  }
  return failure;
}

std::optional<LoadFailure> Process::load(const std::string& name, std::optional<size_t> caller,
                                         bool is_global) {
  const size_t known = m_objects.size();
  Indexes local;
  std::optional<LoadFailure> failure;
  Path current = Path() / name;
  try {
    failure = map(name, caller, local);
    failure = failure ? failure : map_closure(known, local);
    Indexes scope = m_global;
    append(scope, local);
    for (size_t i = known; !failure && i < m_objects.size(); ++i) {
      failure = check_versions(m_objects[i]);
    }
    // The loader binds a library before those that need it.
    for (size_t i = m_objects.size(); !failure && i > known; --i) {
      current = m_objects[i - 1].path;
      failure = check_symbols(m_objects[i - 1], scope);
    }
  } catch (const Error& error) {
    failure = {Kind::unreadable, current, error.what()};
  }
  m_last.clear();
  for (const size_t index : local) {
    m_last.push_back(m_objects[index]);
    if (is_global && !failure) {
      add_once(m_global, index);
    }
  }
  if (failure) {
    m_objects.resize(known);
  }
  return failure;
}

// `scope` grows breadth first, which is the order in which symbols are looked for.
std::optional<LoadFailure> Process::map_closure(size_t known, Indexes& scope) {
  for (size_t next = 0; next < scope.size(); ++next) {
    const size_t index = scope[next];
    const Elf* elf = elf_of(m_objects[index]);
    if (index < known || elf == nullptr) {
      for (const size_t needed : m_objects[index].needs) {
        add_once(scope, needed);
      }
      continue;
    }
    for (const auto& name : elf->needed) {
      if (auto failure = map(name, index, scope)) {
        return failure;
      }
      m_objects[index].needs.push_back(named(name).value_or(index));
    }
  }
  return std::nullopt;
}

std::optional<LoadFailure> Process::map(const std::string& name, std::optional<size_t> caller,
                                        Indexes& scope) {
  if (const auto index = named(name)) {
    add_once(scope, *index);
    return std::nullopt;
  }
  const auto object = find(name, caller);
  if (!object) {
    return LoadFailure{Kind::library, caller ? m_objects[*caller].path : Path(), name};
  }
  const auto same = std::ranges::find(m_objects, object->binary, &Object::binary);
  if (object->binary != nullptr && same != m_objects.end()) {
    same->names.push_back(name);
    add_once(scope, static_cast<size_t>(same - m_objects.begin()));
    return std::nullopt;
  }
  if (auto failure = check_file(*object)) {
    return failure;
  }
  if (m_objects.size() >= k_most_libraries) {
    return LoadFailure{Kind::unreadable, object->path, "it comes with too many other libraries"};
  }
  scope.push_back(m_objects.size());
  m_objects.push_back(*object);
  return std::nullopt;
}

std::optional<size_t> Process::named(const std::string& name) const {
  for (size_t i = 0; i < m_objects.size(); ++i) {
    const Elf* elf = elf_of(m_objects[i]);
    if (includes(m_objects[i].names, name) || (elf != nullptr && elf->soname == name)) {
      return i;
    }
  }
  return std::nullopt;
}

std::vector<Path> Process::candidates(const std::string& name, std::optional<size_t> caller) const {
  std::vector<Path> paths;
  const auto add = [&](size_t index, Strings Elf::*folders) {
    if (const Elf* elf = elf_of(m_objects[index])) {
      add_candidates(elf->*folders, m_system->binaries.real_folder(m_objects[index].path.parent()),
                     name, paths);
    }
  };
  const Elf* asking = caller ? elf_of(m_objects[*caller]) : nullptr;
  // RPATH is handed down from each library to those that it loads, and from the program to all.
  if (asking == nullptr || asking->runpath.empty()) {
    for (auto each = caller; each; each = m_objects[*each].loader) {
      add(*each, &Elf::rpath);
    }
    if (!m_objects.empty() && m_objects.front().names.empty()) {
      add(0, &Elf::rpath);
    }
  }
  if (m_system->path != nullptr) {
    add_candidates(m_system->path->path(), Path(), name, paths);
  }
  if (caller) {
    add(*caller, &Elf::runpath);
  }
  std::erase_if(paths, [&](const Path& path) { return !m_system->binaries.has(path); });
  if (m_system->path != nullptr) {
    append(paths, m_system->path->system_candidates(name));
  }
  return paths;
}

std::optional<Process::Object> Process::find(const std::string& name,
                                             std::optional<size_t> caller) const {
  if (contains(name, "/")) {
    std::vector<Path> paths;
    add_candidates({name}, caller ? m_objects[*caller].path.parent() : Path(), "", paths);
    const Binary* binary = paths.empty() ? nullptr : m_system->binaries.at(paths.front());
    return binary == nullptr ? std::nullopt
                             : std::optional(Object{binary, paths.front(), {name}, caller});
  }
  if (matches_a_glob(m_system->assumed, name)) {
    return Object{nullptr, Path(), {name}};
  }
  std::vector<Path> paths = candidates(name, caller);
  const size_t by_loader = paths.size();
  std::ranges::copy_if(nearby, std::back_inserter(paths),
                       [&](const Path& path) { return path.str().ends_with("/" + name); });
  for (size_t i = 0; i < paths.size(); ++i) {
    // The loader passes over a library for another processor.
    const Binary* binary = m_system->binaries.at(paths[i]);
    if (binary != nullptr && (!binary->elf || binary->elf->processor == m_system->processor)) {
      return Object{binary, paths[i], {name}, caller, {}, i >= by_loader};
    }
  }
  return std::nullopt;
}

std::optional<LoadFailure> Process::check_file(const Object& object) const {
  const Elf* elf = elf_of(object);
  if (object.binary == nullptr) {
    return std::nullopt;
  }
  if (elf == nullptr) {
    return LoadFailure{object.binary->is_damaged ? Kind::damaged : Kind::unreadable, object.path,
                       object.binary->problem};
  }
  if (elf->processor != m_system->processor) {
    return LoadFailure{Kind::processor, object.path, elf->processor};
  }
  if (!elf->is_shared) {
    return LoadFailure{Kind::damaged, object.path, "it is no shared library"};
  }
  const Elf* program = m_objects.empty() ? nullptr : elf_of(m_objects.front());
  if (elf->needs_executable_stack && !m_system->allows_executable_stack &&
      (program == nullptr || !program->needs_executable_stack)) {
    return LoadFailure{Kind::stack, object.path};
  }
  return std::nullopt;
}

std::optional<LoadFailure> Process::check_versions(const Object& object) const {
  const Elf* elf = elf_of(object);
  if (elf == nullptr) {
    return std::nullopt;
  }
  for (const auto& entry : elf->needed_versions) {
    const NeededVersion& version = entry.second;
    const auto index = named(version.library);
    if (version.is_weak || !index) {
      continue;
    }
    const Elf* provider = elf_of(m_objects[*index]);
    if (provider == nullptr) {
      if (is_below(m_system->glibc, glibc_in(version.name))) {
        return LoadFailure{Kind::version, object.path, version.name};
      }
      continue;
    }
    // The loader only warns of a library that has no versions at all.
    if (!provider->defined_versions.empty() &&
        std::ranges::none_of(provider->defined_versions,
                             [&](const auto& each) { return each.second == version.name; })) {
      return LoadFailure{Kind::version, object.path, version.name, m_objects[*index].path};
    }
  }
  return std::nullopt;
}

std::optional<LoadFailure> Process::check_symbols(const Object& object,
                                                  const Indexes& scope) const {
  const Elf* elf = elf_of(object);
  if (elf == nullptr) {
    return std::nullopt;
  }
  std::optional<std::set<uint32_t>> relocated;
  for (const Symbol& symbol : elf->undefined_symbols()) {
    const auto has_it = [&](size_t index) {
      const Elf* other = elf_of(m_objects[index]);
      return other != nullptr && other->defines(symbol);
    };
    if (std::ranges::any_of(scope, has_it) || is_excused(symbol, scope)) {
      continue;
    }
    if (!relocated) {
      relocated = elf->relocated_symbols();
    }
    if (relocated->contains(symbol.index)) {
      const auto index = symbol.version != nullptr ? named(symbol.version->library) : std::nullopt;
      return LoadFailure{Kind::symbol, object.path, symbol.name,
                         index ? std::optional(m_objects[*index].path) : std::nullopt};
    }
  }
  return std::nullopt;
}

bool Process::is_excused(const Symbol& symbol, const Indexes& scope) const {
  const auto is_assumed = [&](size_t index) { return m_objects[index].binary == nullptr; };
  if (symbol.version != nullptr) {
    const auto index = named(symbol.version->library);
    return index && is_assumed(*index);
  }
  if (symbol.name.starts_with("Py") || symbol.name.starts_with("_Py")) {
    return !m_has_interpreter;
  }
  if (std::ranges::any_of(scope, is_assumed) && !symbol.name.starts_with("_Z") &&
      !matches_a_glob(m_system->known_symbols, symbol.name)) {
    return true;
  }
  // Python code may have made a library global. It cannot have loaded one that another hides.
  return std::ranges::any_of(nearby, [&](const Path& path) {
    const Binary* binary = m_system->binaries.at(path);
    if (binary == nullptr || !binary->elf || binary->is_extension) {
      return false;
    }
    const auto index = named(binary->elf->soname.empty() ? path.name() : binary->elf->soname);
    return (!index || m_objects[*index].binary == binary) && binary->elf->defines(symbol);
  });
}

}  // namespace provision::inspect
