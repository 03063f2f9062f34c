#include "apply/journal.hpp"

#include <nlohmann/json.hpp>

#include "base/redact.hpp"
#include "host/system.hpp"

namespace provision::apply {
namespace {

using Json = nlohmann::ordered_json;

void record(host::AppendFile& file, const Json& entry, bool sync) {
  file.write(redact(entry.dump(-1, ' ', false, Json::error_handler_t::replace)) + "\n");
  if (sync) {
    file.sync();
  }
}

// Only a command can leave a sign of success and yet be half done.
bool is_marked_while_running(const Step& step) {
  return std::ranges::any_of(step.operations, [](const Operation& operation) {
    return std::holds_alternative<RunCommand>(operation);
  });
}

}  // namespace

Journal::Journal(const resources::StateFolder& state, const std::string& recipe, const Path& root)
    : m_state(state) {
  const std::string now = host::utc_timestamp();
  const Path runs = state.path() / "runs";
  m_files.make_folders(runs, {k_private_folder_mode});
  m_folder =
      m_files.make_unique_folder(runs, replace_all(replace_all(now, ":", ""), "-", "") + "-");
  m_file = m_files.open_for_append(m_folder / "journal.jsonl");
  record(*m_file,
         {{"event", "run"},
          {"format_version", 1},
          {"recipe", recipe},
          {"root", root.str()},
          {"time", now}},
         false);
}

void Journal::begin(const Step& step) {
  m_kept.clear();
  Json entry{{"event", "begin"},
             {"step", step.id},
             {"user", step.user.name},
             {"action", name_of(step.action)}};
  for (const auto& operation : step.operations) {
    const auto path = path_of(operation);
    entry["operations"].push_back(
        {{"type", type_of(operation)}, {"path", path ? Json(path->str()) : Json()}});
  }
  for (const auto& change : step.packages()) {
    entry["packages"].push_back({{"name", change.name}, {"from", change.from}, {"to", change.to}});
  }
  entry["commands"] = step.commands;
  record(*m_file, entry, true);
  if (is_marked_while_running(step)) {
    m_files.make_folders(m_state.unfinished_file(step.id).parent(), {k_private_folder_mode});
    m_files.write(m_state.unfinished_file(step.id), m_folder.name() + "\n", {k_private_file_mode});
  }
}

std::string Journal::next_backup() {
  m_files.make_folders(m_folder / "backup", {k_private_folder_mode});
  return "backup/" + std::to_string(++m_backups);
}

// The text gets a file of its own, since the journal's lines have their secrets hidden.
void Journal::keep(const EditVariable& edit) {
  Json entry{{"event", "before"},
             {"scope", name_of(edit.hive)},
             {"variable", edit.name},
             {"exists", edit.before.has_value()}};
  if (edit.before) {
    const std::string name = next_backup();
    const auto copy = m_files.begin_write(m_folder / name, {k_private_file_mode});
    copy->write(edit.before->text);
    copy->commit(true, std::nullopt);
    entry.update({{"type", edit.before->type()}, {"backup", name}});
  }
  record(*m_file, entry, true);
}

void Journal::keep(const host::Files& files, const Path& path) {
  if (!m_kept.insert(path).second) {
    return;
  }
  const FileState state = files.inspect(path);
  Json entry{{"event", "before"}, {"path", path.str()}, {"exists", state.exists()}};
  if (state.exists()) {
    entry.update({{"mode", state.mode.str()},
                  {"uid", state.uid},
                  {"gid", state.gid},
                  {"modified", state.modified}});
  }
  if (state.type == FileType::link) {
    entry["link"] = state.link_target;
  } else if (state.type == FileType::regular) {
    const std::string name = next_backup();
    const auto copy = m_files.begin_write(m_folder / name, {k_private_file_mode});
    files.stream(path, [&](std::string_view data) { copy->write(data); });
    copy->commit(true, std::nullopt);
    entry["backup"] = name;
  }
  // Where nothing was, nothing can be lost, and an archive may have thousands of such paths.
  record(*m_file, entry, state.exists());
}

void Journal::performed(const Step& step) {
  if (is_marked_while_running(step)) {
    m_files.remove(m_state.unfinished_file(step.id));
  }
}

void Journal::owe_reboot(const std::string& boot_id, const std::string& reason) {
  Strings reasons = m_state.reboot_owed(boot_id);
  if (!includes(reasons, reason)) {
    reasons.push_back(reason);
    m_files.write(m_state.reboot_owed_file(), boot_id + "\n" + join(reasons, "\n") + "\n",
                  {k_private_file_mode});
  }
}

void Journal::end(const Step& step, std::string_view status) {
  record(*m_file, {{"event", "end"}, {"step", step.id}, {"status", status}}, false);
}

void Journal::finish(std::string_view outcome) {
  record(*m_file, {{"event", "finish"}, {"outcome", outcome}, {"time", host::utc_timestamp()}},
         true);
}

}  // namespace provision::apply
