#include "engine/plan/saved_operation.hpp"

#include <fmt/core.h>

#include "engine/package_manager.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"
#include "util/secrets.hpp"

namespace provision {

namespace {

using Hide = std::string (*)(std::string_view);

// Adds an operation's fields to its record.
class FieldWriter {
 public:
  FieldWriter(OperationRecord& record, Hide hide) : m_record(record), m_hide(hide) {}

  void operator()(const WriteFile& write) const {
    std::visit([this](const auto& content) { add_content(content); }, write.content);
    add_attributes(write.attributes);
    m_record.add("checked_by", write.validate);
  }
  void operator()(const MakeFolder& folder) const { add_attributes(folder.attributes); }
  void operator()(const SetAttributes& change) const { add_attributes(change.attributes); }
  void operator()(const MakeLink& link) const {
    m_record.add("target", {link.target});
    add_flag("replaces_file", link.replace_file);
  }
  void operator()(const RemovePath& removal) const {
    constexpr std::array k_extents{"file", "link", "empty_folder", "tree"};
    m_record.add("extent", {k_extents.at(static_cast<size_t>(removal.extent))});
  }
  void operator()(const Unpack& unpack) const {
    const ArchiveLayout& layout = unpack.layout;
    add_content(unpack.archive);
    m_record.add("strip", {std::to_string(layout.strip)});
    m_record.add("include", layout.include);
    m_record.add("exclude", layout.exclude);
    add_flag("keep_newer", layout.keep_newer);
    add_flag("private", layout.is_private);
    add_attributes({layout.mode, unpack.attributes.owner, unpack.attributes.group});
  }
  void operator()(const RecordArchive& record) const { add_content(record.archive); }
  void operator()(const RunCommand& run) const {
    m_record.add("command", run.command.arguments);
    for (const auto& [name, value] : run.command.environment) {
      m_record.fields["environment"].push_back(fmt::format("{}={}", name, value));
    }
    if (run.command.directory) {
      m_record.add("directory", {run.command.directory->str()});
    }
    if (const auto& installer = run.installer) {
      m_record.add("content",
                   {installer->sha256 ? "sha256:" + installer->sha256->hex() : installer->name});
      m_record.add("signer", installer->signer.empty() ? Strings{} : Strings{installer->signer});
    }
  }
  // The packages themselves are compared one by one.
  void operator()(const ChangePackages& change) const {
    change.transaction.manager().describe(change.transaction, m_record);
  }
  void operator()(const Reboot& /*reboot*/) const {}
  void operator()(const CustomOperation& custom) const { m_record = custom.record; }
  void operator()(const EditVariable& edit) const {
    m_record.add("variable", {std::string(name_of(edit.hive)), edit.name});
    if (edit.restored) {
      add_content(edit.restored->text);
    } else if (edit.list) {
      m_record.add("prepend", edit.list->prepend);
      m_record.add("append", edit.list->append);
      m_record.add("remove", edit.list->remove);
    } else if (edit.text) {
      add_content(*edit.text);
    }
  }

 private:
  [[nodiscard]] std::string hash_of(std::string_view text) const {
    return "sha256:" + Sha256::of(m_hide(text)).hex();
  }

  void add_content(const std::string& text) const { m_record.add("content", {hash_of(text)}); }
  // A download's address may differ by mirror, and its hash says what it is.
  void add_content(const Download& download) const {
    m_record.add("content", {"sha256:" + download.sha256.hex()});
  }
  void add_content(const Backup& backup) const {
    m_record.add("content", {"sha256:" + backup.sha256.hex()});
  }
  void add_content(const BlockEdits& edits) const {
    for (const auto& block : edits.blocks) {
      append(m_record.fields["blocks"],
             {block.name, block.content ? hash_of(*block.content) : "removed"});
    }
  }

  void add_attributes(const Attributes& attributes) const {
    m_record.add("mode", attributes.mode ? Strings{attributes.mode->str()} : Strings{});
    m_record.add("owner", attributes.owner ? Strings{*attributes.owner} : Strings{});
    m_record.add("group", attributes.group ? Strings{*attributes.group} : Strings{});
  }

  void add_flag(const char* name, bool is_set) const {
    m_record.add(name, is_set ? Strings{Effect::k_on} : Strings{});
  }

  OperationRecord& m_record;
  Hide m_hide;
};

OperationRecord record_of(const Operation& operation, Hide hide) {
  const auto path = path_of(operation);
  OperationRecord record{std::string(type_of(operation)), path ? path->str() : ""};
  std::visit(FieldWriter(record, hide), operation);
  record.path = hide(record.path);
  for (auto& field : record.fields) {
    std::ranges::transform(field.second, field.second.begin(), hide);
  }
  return record;
}

}  // namespace

SavedOperation saved_operation(const Operation& operation) {
  const OperationRecord whole = record_of(operation, hide_secrets);
  std::string text = whole.type + '\0' + whole.path;
  for (const auto& [name, words] : whole.fields) {
    text += fmt::format("\n{} {}", name, command_line(words));
  }
  return {record_of(operation, redact), Sha256::of(text).hex()};
}

std::string describe(const OperationRecord& record) {
  std::string text =
      replace_all(record.type, "_", " ") + (record.path.empty() ? "" : " " + quote_sh(record.path));
  for (const auto& [name, words] : record.fields) {
    text += fmt::format(", {} {}", replace_all(name, "_", " "), command_line(words));
  }
  return text;
}

}  // namespace provision
