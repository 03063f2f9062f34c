// Reads the sentences in which format 1 of saved plans gave its operations.

#include <span>

#include "engine/plan/saved_operation.hpp"

namespace provision {

namespace {

// A sentence starts with one of these. A word in braces is a field, and "{field...}" takes the
// rest.
struct Opening {
  const char* pattern;
  const char* type;
  const char* extent = nullptr;
};

constexpr auto k_openings = std::to_array<Opening>({
    {"write {path}", "write"},
    {"make the folder {path}", "make_directory"},
    {"link {path} to {target}", "link"},
    {"set the attributes of {path}", "set_attributes"},
    {"remove the file {path}", "remove", "file"},
    {"remove the link {path}", "remove", "link"},
    {"remove the empty folder {path}", "remove", "empty_folder"},
    {"remove the tree {path}", "remove", "tree"},
    {"unpack {content} into {path}", "unpack"},
    {"list the files of {content} in {path}", "record_archive"},
    {"run {command...}", "run"},
    {"change the system packages", "packages"},
    {"change the conda packages of {path}", "packages"},
    {"change the pip packages of {path}", "packages"},
    {"reboot", "reboot"},
    {"build the kernel module {name}", "build_module"},
    {"restore the {variable} {variable} to {content}", "registry"},
    {"set the {variable} {variable} to {content}", "registry"},
    {"edit the {variable} {variable}", "registry"},
    {"delete the {variable} {variable}", "registry"},
});

// These may follow, each after a comma. A field that gets no word is a flag.
constexpr auto k_clauses = std::to_array<const char*>({
    "mode {mode}",
    "owner {owner}",
    "group {group}",
    "checked by {checked_by...}",
    "over a file {replaces_file}",
    "strip {strip}",
    "only {include...}",
    "but {exclude...}",
    "keeping newer files {keep_newer}",
    "private {private}",
    "signed by {signer}",
    "in {directory}",
    "with {environment...}",
    "from {from...}",
    "also from {also_from...}",
    "for the user {user_site}",
    "first {prepend...}",
    "last {append...}",
    "without {remove...}",
    "block {blocks...}",
    "{content}",
});

// The sentence's words were quoted as for a shell. A comma outside quotes ends a clause.
std::vector<Strings> clauses_in(std::string text) {
  for (const std::string owner : {"system", "user", "machine"}) {
    if (const size_t place = text.find(" the " + owner + "'s "); place < text.find('\'')) {
      text.erase(text.find('\''), 2);
    }
  }
  std::vector<Strings> clauses{{""}};
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote == 0 ? text[i] == '\'' || text[i] == '"' : text[i] == quote) {
      quote = quote == 0 ? text[i] : '\0';
    } else if (quote == 0 && text.compare(i, 2, ", ") == 0) {
      clauses.push_back({""});
      ++i;
    } else if (quote == 0 && text[i] == ' ') {
      clauses.back().emplace_back();
    } else {
      clauses.back().back() += text[i];
    }
  }
  return clauses;
}

// Returns whether the words fit. Only then does it change the record.
bool read_clause(const char* pattern, std::span<const std::string> words, OperationRecord& record) {
  OperationRecord read = record;
  for (const auto& part : split_words(pattern)) {
    const bool is_field = part.starts_with('{');
    if (!is_field && (words.empty() || words.front() != part)) {
      return false;
    }
    const size_t count = part.ends_with("...}") ? words.size() : std::min<size_t>(words.size(), 1);
    if (is_field) {
      append(read.fields[part.substr(1, part.find_first_of(".}") - 1)],
             count == 0 ? Strings{Effect::k_on}
                        : Strings(words.begin(), words.begin() + static_cast<ptrdiff_t>(count)));
    }
    words = words.subspan(count);
  }
  record = words.empty() ? read : record;
  return words.empty();
}

// A command's argument may end in a comma too. What follows it is then no clause of its own.
std::vector<Strings> with_commas_rejoined(std::vector<Strings> clauses) {
  for (size_t i = clauses.size() - 1; i > 0; --i) {
    const bool is_content = clauses[i].front().starts_with("sha256:") ||
                            (i + 1 < clauses.size() && clauses[i + 1].front() == "signed");
    OperationRecord unused;
    if (!is_content && std::none_of(k_clauses.begin(), k_clauses.end() - 1, [&](const char* each) {
          return read_clause(each, clauses[i], unused);
        })) {
      clauses[i - 1].back() += ",";
      append(clauses[i - 1], clauses[i]);
      clauses.erase(clauses.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  return clauses;
}

// The blocks were listed as "NAME HASH and block NAME HASH".
Strings blocks_in_clause(const Strings& words) {
  Strings blocks;
  for (size_t i = 0; i + 1 < words.size(); i += 4) {
    append(blocks, {words[i], words[i + 1]});
  }
  return blocks;
}

}  // namespace

OperationRecord migrate_operation(std::string_view sentence) {
  const std::vector<Strings> clauses = with_commas_rejoined(clauses_in(std::string(sentence)));
  OperationRecord record;
  const auto* opening = std::ranges::find_if(k_openings, [&](const Opening& each) {
    return read_clause(each.pattern, clauses.front(), record);
  });
  if (opening == k_openings.end()) {
    return {"unknown"};
  }
  record.type = opening->type;
  record.add("extent", opening->extent != nullptr ? Strings{opening->extent} : Strings{});
  for (size_t i = 1; i < clauses.size(); ++i) {
    if (std::ranges::none_of(
            k_clauses, [&](const char* each) { return read_clause(each, clauses[i], record); })) {
      return {"unknown"};
    }
  }
  if (const auto path = record.fields.extract("path")) {
    record.path = path.mapped().front();
  }
  if (const auto blocks = record.fields.find("blocks"); blocks != record.fields.end()) {
    blocks->second = blocks_in_clause(blocks->second);
  }
  return record;
}

}  // namespace provision
