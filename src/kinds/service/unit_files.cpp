#include "kinds/service/unit_files.hpp"

namespace provision {
namespace {

constexpr const char* k_local_units = "/etc/systemd/system";

// Turns "getty@tty1.service" into "getty@.service", and leaves other names as they are.
std::string template_of(const std::string& name) {
  const size_t at = name.find('@');
  return at == std::string::npos ? name : name.substr(0, at + 1) + name.substr(name.rfind('.'));
}

// The folders are in the order of systemd.unit(5).
Strings unit_folders() {
  return {k_local_units, "/run/systemd/system", "/usr/local/lib/systemd/system",
          "/usr/lib/systemd/system", "/lib/systemd/system"};
}

// Turns "DIR/job.service.d/limits.conf" into "DIR/job.service", and leaves other paths as they are.
Path without_drop_in(const Path& path) {
  const std::string folder = path.parent().str();
  return path.name().ends_with(".conf") && folder.ends_with(".d")
             ? Path(folder.substr(0, folder.size() - 2))
             : path;
}

std::optional<Path> unit_file(const host::FileView& files, const std::string& name) {
  for (const auto& wanted : {name, template_of(name)}) {
    for (const auto& folder : unit_folders()) {
      Path file = files.resolve(Path(folder) / wanted);
      if (file == Path("/dev/null") || files.inspect(file).type == FileType::regular) {
        return file;
      }
    }
  }
  return std::nullopt;
}

Strings values_of(const std::string& text, const Strings& keys) {
  Strings values;
  for (const auto& line : split_lines(text)) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos && includes(keys, trim(line.substr(0, equals)))) {
      append(values, split_words(line.substr(equals + 1)));
    }
  }
  return values;
}

bool is_linked(const host::FileView& files, const std::string& name, const Strings& aliases) {
  const Path local(k_local_units);
  return std::ranges::any_of(files.list(local), [&](const std::string& entry) {
    if (entry.ends_with(".wants") || entry.ends_with(".requires")) {
      return files.inspect(local / entry / name).type == FileType::link;
    }
    return includes(aliases, entry) && files.resolve(local / entry).name() == template_of(name);
  });
}

}  // namespace

Unit find_unit(const host::FileView& files, const std::string& name) {
  const auto file = unit_file(files, name);
  if (!file) {
    return {name, Unit::State::missing};
  }
  if (*file == Path("/dev/null")) {
    return {name, Unit::State::masked};
  }
  const std::string own = contains(name, "@") ? name : file->name();
  const std::string text = files.read(*file).value_or("");
  const Strings wanted_by = values_of(text, {"WantedBy", "RequiredBy"});
  // An alias alone starts nothing, so it counts only if enabling the unit makes no other link.
  const Strings aliases = wanted_by.empty() ? values_of(text, {"Alias"}) : Strings{};
  if (is_linked(files, own, aliases)) {
    return {own, Unit::State::enabled};
  }
  return {own, wanted_by.empty() && aliases.empty() ? Unit::State::fixed : Unit::State::disabled};
}

bool has_unit_ending(const std::string& name) {
  const Strings types{".service", ".socket", ".timer", ".path", ".mount", ".target"};
  return std::ranges::any_of(types, [&](const auto& type) { return name.ends_with(type); });
}

bool is_named_like_unit_file(const Path& path) {
  return has_unit_ending(without_drop_in(path).name());
}

std::optional<std::string> unit_defined_by(const Path& path) {
  const Path file = without_drop_in(path);
  return has_unit_ending(file.name()) && includes(unit_folders(), file.parent().str())
             ? std::optional(file.name())
             : std::nullopt;
}

bool is_file_of(const std::string& unit, const Path& path, const host::FileView& files) {
  const auto defined = unit_defined_by(path);
  return defined == unit || defined == template_of(unit) || unit_file(files, unit) == path;
}

bool runs_systemd(const host::FileView& files) {
  return files.inspect(Path("/run/systemd/system")).type == FileType::directory;
}

}  // namespace provision
