#include "recipe/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <set>
#include <sstream>

#include "util/encoding.hpp"
#include "util/limits.hpp"

namespace provision::recipe {
namespace {

// yaml-cpp lets the end of the file close a quotation, which would swallow the rest of a recipe.
bool is_unclosed_quotation(std::string_view source) {
  if (source.empty() || (source[0] != '"' && source[0] != '\'')) {
    return false;
  }
  const char quote = source[0];
  for (size_t i = 1; i < source.size(); ++i) {
    const bool escape = quote == '"' ? source[i] == '\\' : source.substr(i).starts_with("''");
    if (escape) {
      ++i;
    } else if (source[i] == quote) {
      return false;
    }
  }
  return true;
}

bool is_in_curly_quotes(std::string_view text) {
  const auto is_quote = [](std::string_view end) {
    return end == "\u201c" || end == "\u201d" || end == "\u2018" || end == "\u2019";
  };
  constexpr size_t k_bytes = 3;
  return text.size() >= 2 * k_bytes && is_quote(text.substr(0, k_bytes)) &&
         is_quote(text.substr(text.size() - k_bytes));
}

// Values are built from the parser's events, because its nodes hide repeated keys.
class Builder final : public YAML::EventHandler {
 public:
  Builder(std::shared_ptr<const SourceFile> file, Problems& problems, Extent& extent)
      : m_file(std::move(file)), m_problems(problems), m_extent(extent) {}

  Value& document() { return m_document; }

  [[nodiscard]] Position position_of(const YAML::Mark& mark) const {
    return {m_file, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // YAML reads a lone ~ as null, but in a recipe it means the home folder.
    const std::string_view source = source_at(mark);
    const bool home = source.starts_with('~') && source.substr(1, 1).find_first_of("/:") != 0;
    Value value = home ? Value::of("~") : Value{};
    value.position = position_of(mark);
    add(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = m_anchors.find(anchor);
    if (found == m_anchors.end()) {
      throw Error("an alias cannot stand inside its own anchor", "", position_of(mark));
    }
    count_copy(found->second, m_open.size(), position_of(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (is_unclosed_quotation(source_at(mark))) {
      throw Error("this quotation is never closed", "add the closing quote", position_of(mark));
    }
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      m_problems.add(fmt::format("YAML reads '{}' as a tag", tag), "put the value in quotes",
                     position_of(mark));
    }
    if (tag == "?" && is_in_curly_quotes(text)) {
      m_problems.add(
          Error(Problem{.message = "curly quotes are no quotes to YAML, and would stay in the text",
                        .hint = "type straight ones; to keep these, put straight ones around them",
                        .position = position_of(mark),
                        .kind = ProblemKind::lookalike}));
    }
    if (text.find('\0') != std::string::npos) {
      m_problems.add("text cannot hold a NUL character", "put binary content in a `source` file",
                     position_of(mark));
    }
    Value value = Value::of(text);
    value.position = position_of(mark);
    m_extent.bytes += text.size();
    add(std::move(value), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Type::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Type::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key;
    std::set<std::string> keys;
    std::vector<Value> merged;  // These maps were given under "<<".
  };

  [[nodiscard]] std::string_view source_at(const YAML::Mark& mark) const {
    return std::string_view(m_file->text).substr(std::min<size_t>(mark.pos, m_file->text.size()));
  }

  void require_within_limits(size_t depth, const Position& position) const {
    limits::k_nesting.require(depth, "the recipe", position);
    limits::k_values.require(m_extent.values, "the recipe", position);
    limits::k_expanded_size.require(m_extent.bytes, "the text that aliases stand for", position);
  }

  // Aliases multiply: a few lines can stand for billions of values. So each copy is counted first.
  void count_copy(const Value& value, size_t depth, const Position& position) {
    m_extent.values += value.items.size();
    m_extent.bytes += value.key.size() + value.text.size();
    require_within_limits(depth, position);
    for (const auto& item : value.items) {
      count_copy(item, depth + 1, position);
    }
  }

  void open(Value::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    m_open.push_back({{.type = type, .position = position_of(mark)}, anchor});
    require_within_limits(m_open.size(), position_of(mark));
  }

  void close() {
    Open last = std::move(m_open.back());
    m_open.pop_back();
    for (const auto& map : last.merged) {
      for (const auto& item : map.items) {
        if (last.keys.insert(item.key).second) {
          last.value.items.push_back(item);
        }
      }
    }
    add(std::move(last.value), last.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    ++m_extent.values;
    require_within_limits(m_open.size(), value.position);
    if (anchor != YAML::NullAnchor) {
      count_copy(value, m_open.size(), value.position);
      m_anchors[anchor] = value;
    }
    if (m_open.empty()) {
      add_document(std::move(value));
    } else if (m_open.back().value.type == Value::Type::list) {
      m_open.back().value.items.push_back(std::move(value));
    } else {
      add_to_map(m_open.back(), std::move(value));
    }
  }

  void add_document(Value value) {
    if (value.is_set() && m_document.is_set()) {
      throw Error("a second YAML document starts here",
                  "a recipe is one document; join others with `include`", value.position);
    }
    if (!m_document.is_set()) {
      m_document = std::move(value);
    }
  }

  void add_to_map(Open& map, Value value) {
    if (!map.key) {
      if (value.type != Value::Type::text) {
        throw Error("a key must be text",
                    "a variable is written ${{ name }}, in quotes if it is inside {...} or [...]",
                    value.position);
      }
      map.key = std::move(value);
      return;
    }
    value.key = map.key->text;
    value.key_position = map.key->position;
    value.position = value.is_set() ? value.position : value.key_position;
    map.key.reset();
    if (value.key == "<<" && value.type != Value::Type::text) {
      append(map.merged, value.each());
    } else if (map.keys.insert(value.key).second) {
      map.value.items.push_back(std::move(value));
    } else {
      const auto first = std::ranges::find(map.value.items, value.key, &Value::key);
      m_problems.add(fmt::format("the key '{}' is repeated", value.key),
                     fmt::format("it first stands on line {}; keep one", first->key_position.line),
                     value.key_position);
    }
  }

  std::shared_ptr<const SourceFile> m_file;
  Problems& m_problems;
  Extent& m_extent;
  std::vector<Open> m_open;
  std::map<YAML::anchor_t, Value> m_anchors;
  Value m_document;
};

std::string syntax_hint(const std::string& message, const Position& position) {
  const std::string line = position.line_text();
  if (line.find('\t') < line.find_first_not_of(" \t")) {
    return "indent with spaces; YAML allows no tabs there";
  }
  if (contains("\n" + position.file->text, "\n```")) {
    return "remove the ``` lines of Markdown around the recipe";
  }
  if (contains(position.file->text, "\xc2\xa0")) {
    return "the file holds a no-break space, as web pages do; YAML needs plain spaces";
  }
  if (contains(message, "escape") || contains(message, "hex number")) {
    return "put it in single quotes; between double ones, a backslash starts an escape";
  }
  if (contains(line, "${{") && contains(message, "flow")) {
    return "inside {...} or [...], put a variable in quotes: \"${{ name }}\"";
  }
  if (contains(message, "flow")) {
    return "look for a missing ']', '}' or ',' here or above";
  }
  if (contains(message, "anchor") || contains(message, "alias") ||
      contains(message, "block scalar")) {
    return "put text that starts with *, &, > or | in quotes";
  }
  return "check the indentation here and on the line above, and quote text that holds ': '";
}

// yaml-cpp would not quote a carriage return, a byte that is not UTF-8, or a document marker.
YAML::Emitter& emit_text(YAML::Emitter& out, const std::string& text) {
  const bool is_safe =
      printable(text) == text && !text.starts_with("---") && !text.starts_with("...");
  // yaml-cpp also leaves terminal control characters unescaped, even between quotes.
  const std::string line = is_safe ? "" : replace_all(text, "\n", "");
  if (printable(line) != line) {
    out << YAML::EscapeNonAscii;
  }
  return (is_safe ? out : out << YAML::DoubleQuoted) << text;
}

void emit(YAML::Emitter& out, const Value& value) {
  const bool flat = std::ranges::all_of(
      value.items, [](const Value& item) { return is_word(item.text, "_-./=+"); });
  switch (value.type) {
    case Value::Type::null:
      out << "";
      break;
    case Value::Type::text:
      emit_text(out, value.text);
      break;
    case Value::Type::list:
      out << (flat ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
      for (const auto& item : value.items) {
        emit(out, item);
      }
      out << YAML::EndSeq;
      break;
    case Value::Type::map:
      out << YAML::BeginMap;
      for (const auto& item : value.items) {
        if (item.is_set()) {
          // A plain key holds 1024 characters, and a byte takes up to six when it is escaped.
          if (item.key.size() > 170) {
            out << YAML::LongKey;
          }
          emit(emit_text(out << YAML::Key, item.key) << YAML::Value, item);
        }
      }
      out << YAML::EndMap;
      break;
  }
}

}  // namespace

Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems) {
  Extent extent;
  return parse_yaml(file_name, text, problems, extent);
}

Value parse_yaml(const std::string& file_name, std::string_view text, Problems& problems,
                 Extent& so_far) {
  const auto file =
      std::make_shared<const SourceFile>(SourceFile{file_name, decode_text(file_name, text)});
  Builder builder(file, problems, so_far);
  std::istringstream input(file->text);
  try {
    YAML::Parser parser(input);
    // Stray punctuation makes the parser report empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 8) {
        throw Error("this is not valid YAML", "look for a stray ',' outside brackets",
                    {file, 1, 1});
      }
    }
  } catch (const YAML::Exception& error) {
    Position position = builder.position_of(error.mark);
    const int lines = std::max(static_cast<int>(split_lines(file->text).size()), 1);
    if (position.line > lines) {
      position.line = lines;
      position.column = static_cast<int>(position.line_text().size()) + 1;
    }
    throw Error("this is not valid YAML: " + error.msg, syntax_hint(error.msg, position), position);
  }
  builder.document().locate({file, 1, 1});
  return std::move(builder.document());
}

std::string to_yaml(const Value& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace provision::recipe
