#include "engine/plan/operation_text.hpp"

#include <fmt/core.h>

#include <array>

#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

constexpr std::string_view k_make_folder = "make the folder ";
constexpr std::string_view k_set_attributes = "set the attributes of ";

std::string hash_of(std::string_view text) {
  return "sha256:" + Sha256::of(redact(text)).hex();
}

// The texts that an operation's words give only by their hash.
Strings contents_of(const Operation& operation) {
  Strings contents;
  if (const auto* write = std::get_if<WriteFile>(&operation)) {
    if (const auto* text = std::get_if<std::string>(&write->content)) {
      contents.push_back(*text);
    } else if (const auto* edits = std::get_if<BlockEdits>(&write->content)) {
      for (const auto& block : edits->blocks) {
        contents.push_back(block.content.value_or(""));
      }
    }
  } else if (const auto* edit = std::get_if<EditVariable>(&operation)) {
    contents.push_back(edit->restored ? edit->restored->text : edit->text.value_or(""));
  }
  return contents;
}

std::string part(std::string_view label, const Strings& words) {
  return words.empty() ? "" : fmt::format(", {} {}", label, command_line(words));
}

std::string part(std::string_view label, const std::optional<std::string>& word) {
  return word ? part(label, Strings{*word}) : "";
}

std::string mark(bool applies, std::string_view label) {
  return applies ? fmt::format(", {}", label) : "";
}

std::string text_of(const Path& path) {
  return quote_sh(path.str());
}

std::string text_of(const Attributes& attributes) {
  return (attributes.mode ? ", mode " + attributes.mode->str() : "") +
         part("owner", attributes.owner) + part("group", attributes.group);
}

std::string text_of(const std::string& content) {
  return hash_of(content);
}

// Its address may differ by mirror; its hash says what it is.
std::string text_of(const Download& download) {
  return "sha256:" + download.sha256.hex();
}

std::string text_of(const Backup& backup) {
  return "sha256:" + backup.sha256.hex();
}

std::string text_of(const BlockEdits& edits) {
  Strings blocks;
  for (const auto& block : edits.blocks) {
    blocks.push_back(fmt::format("block {} {}", quote_sh(block.name),
                                 block.content ? hash_of(*block.content) : "removed"));
  }
  return join(blocks, " and ");
}

std::string text_of(const WriteFile& write) {
  return fmt::format(
      "write {}, {}{}{}", text_of(write.path),
      std::visit([](const auto& content) { return text_of(content); }, write.content),
      text_of(write.attributes), part("checked by", write.validate));
}

std::string text_of(const MakeFolder& folder) {
  return std::string(k_make_folder) + text_of(folder.path) + text_of(folder.attributes);
}

std::string text_of(const MakeLink& link) {
  return fmt::format("link {} to {}{}", text_of(link.path), quote_sh(link.target),
                     mark(link.replace_file, "over a file"));
}

std::string text_of(const SetAttributes& change) {
  return std::string(k_set_attributes) + text_of(change.path) + text_of(change.attributes);
}

std::string text_of(const RemovePath& removal) {
  constexpr std::array k_extents{"file", "link", "empty folder", "tree"};
  return fmt::format("remove the {} {}", k_extents.at(static_cast<size_t>(removal.extent)),
                     text_of(removal.path));
}

std::string text_of(const Unpack& unpack) {
  const ArchiveLayout& layout = unpack.layout;
  return fmt::format("unpack {} into {}, strip {}{}{}{}{}{}", text_of(unpack.archive),
                     text_of(layout.destination), layout.strip, part("only", layout.include),
                     part("but", layout.exclude), mark(layout.keep_newer, "keeping newer files"),
                     mark(layout.is_private, "private"),
                     text_of({layout.mode, unpack.attributes.owner, unpack.attributes.group}));
}

std::string text_of(const RecordArchive& record) {
  return fmt::format("list the files of {} in {}", text_of(record.archive), text_of(record.path));
}

std::string text_of(const Installer& installer) {
  return (installer.sha256 ? "sha256:" + installer.sha256->hex() : installer.name) +
         (installer.signer.empty() ? "" : ", signed by " + quote_sh(installer.signer));
}

std::string text_of(const RunCommand& run) {
  Strings variables;
  for (const auto& [name, value] : run.command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return "run " + command_line(run.command.arguments) +
         (run.installer ? ", " + text_of(*run.installer) : "") +
         (run.command.directory ? ", in " + text_of(*run.command.directory) : "") +
         part("with", variables);
}

// The packages themselves are compared one by one.
std::string text_of(const PackageTransaction& /*transaction*/) {
  return "change the system's packages";
}

std::string text_of(const CondaTransaction& transaction) {
  return "change the conda packages of " + text_of(transaction.prefix) +
         part("from", transaction.channels);
}

std::string text_of(const PipTransaction& transaction) {
  return "change the pip packages of " + text_of(transaction.python) +
         (transaction.index.empty() ? "" : ", from " + transaction.index) +
         part("also from", transaction.extra_indexes) + part("also from", transaction.find_links) +
         mark(transaction.user_site, "for the user");
}

std::string text_of(const ChangePackages& change) {
  return std::visit([](const auto& transaction) { return text_of(transaction); },
                    change.transaction);
}

std::string text_of(const Reboot& /*reboot*/) {
  return "reboot";
}

std::string text_of(const BuildModule& build) {
  return "build the kernel module " + build.name;
}

std::string text_of(const EditVariable& edit) {
  if (edit.restored) {
    return fmt::format("restore {} to {}", edit.title(), hash_of(edit.restored->text));
  }
  if (edit.list) {
    return "edit " + edit.title() + part("first", edit.list->prepend) +
           part("last", edit.list->append) + part("without", edit.list->remove);
  }
  return edit.text ? fmt::format("set {} to {}", edit.title(), hash_of(*edit.text))
                   : "delete " + edit.title();
}

}  // namespace

std::string operation_text(const Operation& operation) {
  return redact(std::visit([](const auto& each) { return text_of(each); }, operation));
}

std::string operation_hash(const Operation& operation) {
  Strings parts = contents_of(operation);
  parts.push_back(std::visit([](const auto& each) { return text_of(each); }, operation));
  Sha256Stream digest;
  for (const auto& part : parts) {
    digest.update(Sha256::of(hide_secrets(part)).hex());
  }
  return digest.finish().hex();
}

bool follows_from(const std::string& operation, const Strings& shown) {
  if (!operation.starts_with(k_make_folder) && !operation.starts_with(k_set_attributes)) {
    return false;
  }
  const size_t start =
      (operation.starts_with(k_make_folder) ? k_make_folder : k_set_attributes).size();
  const std::string subject = operation.substr(start, operation.find(", ", start) - start);
  const std::string path = replace_all(subject, "'", "");
  return std::ranges::any_of(shown, [&](const std::string& each) { return contains(each, path); });
}

}  // namespace provision
