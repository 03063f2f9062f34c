#include "import/source.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "recipe/secret_variables.hpp"
#include "util/assignments.hpp"
#include "util/redact.hpp"

namespace provision::draft {
namespace {

// To pip, a comment starts with a '#' at the start of a line or after a blank.
size_t find_comment(const std::string& line) {
  const std::string padded = " " + line;
  return std::min(padded.find(" #"), padded.find("\t#"));
}

}  // namespace

void Reading::note(const Position& position, const std::string& text) {
  draft.notes.push_back(
      position.file ? fmt::format("{}:{}: {}", position.file->name, position.line, text) : text);
}

std::vector<SourceLine> lines_of(const Source& source, Strings& closing) {
  std::vector<SourceLine> lines;
  Strings comments;
  bool goes_on = false;
  int number = 0;
  for (const auto& whole : split_lines(source.file->text)) {
    ++number;
    const size_t mark = find_comment(whole);
    std::string text = replace_all(whole.substr(0, mark), "\t", " ");
    text.erase(text.find_last_not_of(' ') + 1);
    const std::string comment(trim(mark == std::string::npos ? "" : whole.substr(mark + 1)));
    const bool continues = std::exchange(goes_on, text.ends_with('\\'));
    text.resize(text.size() - (goes_on ? 1 : 0));
    if (continues) {
      lines.back().item.text += text;
      lines.back().item.comment = comment;
    } else if (!text.empty() || goes_on) {
      const size_t indent = std::min(text.find_first_not_of(' '), text.size());
      lines.push_back({{text, comment, std::exchange(comments, {})},
                       {source.file, number, static_cast<int>(indent) + 1}});
    } else if (!comment.empty()) {
      comments.push_back(comment);
    }
  }
  for (auto& line : lines) {
    line.item.text = std::string(trim(line.item.text));
  }
  append(closing, comments);
  return lines;
}

namespace {

bool is_secret_setting(const std::string& name, const std::string& value) {
  // Shorter values are switches, as in USE_AUTH=true.
  constexpr size_t k_shortest = 6;
  const std::string line = name + "=" + value;
  return hide_credentials(value) != value ||
         (value.size() >= k_shortest && hide_assigned_secret(line) != line);
}

void hide_in_comments(Strings& comments) {
  std::ranges::transform(comments, comments.begin(), hide_assigned_secret);
}

class CredentialRemover {
 public:
  explicit CredentialRemover(Strings& notes) : m_notes(notes) {}

  void clean(Environment& environment) {
    PipPart& pip = environment.pip;
    clean(pip.index);
    for (Strings* addresses : {&environment.channels, &pip.extra_indexes, &pip.find_links}) {
      for (auto& address : *addresses) {
        clean(address);
      }
    }
    for (Items* packages : {&environment.conda, &pip.packages}) {
      for (auto& package : *packages) {
        clean(package.text);
        hide_in_comments(package.above);
        package.comment = hide_assigned_secret(package.comment);
      }
    }
    for (const auto& [name, value] : environment.variables) {
      if (is_secret_setting(name, value)) {
        environment.secret_variables.push_back(name);
        m_notes.push_back(fmt::format(
            "the value of {0} looks like a secret, and is left out; export {0} before `apply`",
            name));
      }
    }
    for (const auto& name : environment.secret_variables) {
      environment.variables.erase(name);
    }
  }

 private:
  void clean(std::string& address) {
    const std::string shown = redact(address);
    address = replace_credentials(address, [&](std::string_view credential) {
      const std::string name = m_references.name_for(credential);
      if (m_noted.insert(name).second) {
        m_notes.push_back(fmt::format(
            "the credentials in {} are left out; export what the stars stand for as {} before "
            "`apply`",
            shown, name));
      }
      return "${" + name + "}";
    });
  }

  Strings& m_notes;
  recipe::SecretReferences m_references;
  std::set<std::string> m_noted;
};

}  // namespace

void take_out_credentials(Draft& draft) {
  hide_in_comments(draft.heading);
  hide_in_comments(draft.closing);
  CredentialRemover remover(draft.notes);
  for (auto& environment : draft.environments) {
    remover.clean(environment);
  }
}

bool may_hold_secret(const std::string& script) {
  return std::ranges::any_of(split_lines(script), [](const std::string& line) {
    return holds_secret(line) || hide_assigned_secret(line) != line;
  });
}

}  // namespace provision::draft
