#include "import/draft.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "recipe/variables.hpp"
#include "recipe/yaml.hpp"
#include "util/redact.hpp"
#include "util/versions/scan.hpp"
#include "util/wrap.hpp"

namespace provision::draft {
namespace {

constexpr size_t k_width = 100;

std::string reference_to(std::string_view name) {
  return "${{ " + std::string(name) + " }}";
}

// Another file's comment may hold a secret, as pip-compile's heading holds its index.
std::string as_comment(const std::string& text) {
  return printable(redact(text));
}

std::string yaml_of(const std::string& text) {
  return std::string(trim(recipe::to_yaml(Value::of(text))));
}

std::string address(const std::string& url) {
  return yaml_of(replace_variables(recipe::escape_variables(url), reference_to));
}

class Page {
 public:
  void add(size_t indent, const std::string& line) {
    m_text += std::string(line.empty() ? 0 : indent, ' ') + line + "\n";
  }

  // The text is another file's, and must not be able to end its comment.
  void comment(size_t indent, const std::string& text) {
    add(indent, std::string(trim("# " + as_comment(text))));
  }

  void paragraph(const std::string& label, const std::string& text) {
    // The mark of a comment and its space take two columns.
    for (const auto& line :
         wrap(label + join(split_words(redact(text)), " "), label.size(), k_width - 1)) {
      comment(0, line);
    }
  }

  void items(size_t indent, const Items& items) {
    constexpr size_t k_widest_aligned = 36;
    size_t column = 0;
    for (const auto& item : items) {
      column = std::max(column, item.comment.empty() ? 0 : item.text.size());
    }
    for (const auto& item : items) {
      for (const auto& line : item.above) {
        comment(indent, line);
      }
      add(indent, item.comment.empty()
                      ? item.text
                      : fmt::format("{:{}}  # {}", item.text, std::min(column, k_widest_aligned),
                                    as_comment(item.comment)));
    }
  }

  void packages(Items packages) {
    add(k_key, packages.empty() ? "packages: []" : "packages:");
    for (auto& item : packages) {
      item.text = "- " + address(item.text);
    }
    items(k_key + 2, packages);
  }

  void list(size_t indent, const std::string& key, const Strings& texts,
            std::string (*form)(const std::string&) = scalar) {
    if (texts.empty()) {
      return;
    }
    if (const std::string line = fmt::format("{}: [{}]", key, join(texts, ", "));
        indent + line.size() <= k_width && std::ranges::all_of(texts, [&](const auto& text) {
          return is_word(text, "._-/") && form(text) == text;
        })) {
      add(indent, line);
      return;
    }
    add(indent, key + ":");
    for (const auto& text : texts) {
      add(indent + 2, "- " + form(text));
    }
  }

  void lists(const std::string& key, const std::map<std::string, Strings>& lists) {
    if (!lists.empty()) {
      add(k_key, key + ":");
    }
    for (const auto& [name, texts] : lists) {
      list(k_key + 2, scalar(name), texts);
    }
  }

  void resource(const std::string& kind) { add(2, "- " + kind + ":"); }

  void key(const std::string& name, const std::string& text) {
    if (!text.empty()) {
      add(k_key, name + ": " + scalar(text));
    }
  }

  // A script is written as a literal block if that reads back unchanged.
  void script(const std::string& name, const std::string& text) {
    const Strings lines = split_lines(recipe::escape_variables(text));
    const bool is_plain = std::ranges::all_of(lines, [](const std::string& line) {
      return std::ranges::all_of(line, [](char c) { return c == '\t' || (c >= ' ' && c <= '~'); });
    });
    if (!is_plain || contains(text, "\r") || !text.ends_with('\n') ||
        trim(text).size() + 1 != text.size()) {
      key(name, text);
      return;
    }
    add(k_key, name + ": |");
    for (const auto& line : lines) {
      add(k_key + 2, line);
    }
  }

  [[nodiscard]] const std::string& text() const { return m_text; }

  static constexpr size_t k_key = 6;

 private:
  std::string m_text;
};

void write_pip(Page& page, const Environment& environment, const PipPart& pip) {
  page.resource("pip");
  page.key(environment.key == "python" ? "python" : "env", environment.place);
  page.key("user", environment.user_site ? "true" : "");
  if (!pip.index.empty()) {
    page.add(Page::k_key, "index: " + address(pip.index));
  }
  page.list(Page::k_key, "extra_indexes", pip.extra_indexes, address);
  page.list(Page::k_key, "find_links", pip.find_links, address);
  page.list(Page::k_key, "options", pip.options);
  page.packages(pip.packages);
  page.list(Page::k_key, "constraints", pip.constraints);
  page.lists("hashes", pip.hashes);
}

void write_variables(Page& page, const Environment& environment) {
  page.resource("environment");
  page.key("name", "variables");
  page.key("scope", "conda");
  page.key("env", environment.place);
  if (!environment.variables.empty() || !environment.secret_variables.empty()) {
    page.add(Page::k_key, "set:");
  }
  for (const auto& name : environment.secret_variables) {
    page.add(Page::k_key + 2, scalar(name) + ": " + yaml_of(reference_to(name)));
  }
  for (const auto& [name, value] : environment.variables) {
    page.add(Page::k_key + 2, scalar(name) + ": " + scalar(value));
  }
  page.lists("prepend", environment.prepended);
  page.lists("append", environment.appended);
}

void write_environment(Page& page, const Environment& environment) {
  if (environment.key != "python") {
    page.resource("conda_env");
    page.key(environment.key, environment.place);
    page.list(Page::k_key, "channels", environment.channels, address);
    if (!environment.cuda.empty()) {
      page.items(Page::k_key, {{"cuda: " + scalar(environment.cuda),
                                "so that conda takes CUDA builds before a driver runs"}});
    }
    page.packages(environment.conda);
  }
  if (!environment.made_by.empty()) {
    page.resource("command");
    page.list(Page::k_key, "run", environment.made_by);
    page.key("creates", environment.place);
  }
  for (const PipPart* pip : environment.pip_parts()) {
    write_pip(page, environment, *pip);
  }
  if (!environment.variables.empty() || !environment.secret_variables.empty() ||
      !environment.prepended.empty() || !environment.appended.empty()) {
    write_variables(page, environment);
  }
  for (const auto& [path, content] : environment.files) {
    page.resource("file");
    page.key("path", path);
    page.script("content", content);
  }
}

}  // namespace

std::string replace_variables(std::string_view text, const Replacement& replacement) {
  std::string result;
  for (size_t at = 0; (at = text.find("${")) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + 2);
    const std::string_view name = versions::take_while(text, [](char c) {
      return is_word({&c, 1}, "_");
    });
    result +=
        !name.empty() && versions::take(text, "}") ? replacement(name) : "${" + std::string(name);
  }
  return result.append(text);
}

std::vector<const PipPart*> Environment::pip_parts() const {
  std::vector<const PipPart*> parts;
  parts.reserve(tied_pip.size() + 1);
  for (const auto& part : tied_pip) {
    parts.push_back(&part);
  }
  parts.push_back(&pip);
  std::erase_if(parts, [](const PipPart* part) { return part->packages.empty(); });
  return parts;
}

Items Environment::pip_packages() const {
  Items packages;
  for (const PipPart* part : pip_parts()) {
    append(packages, part->packages);
  }
  return packages;
}

std::string scalar(const std::string& text) {
  return yaml_of(recipe::escape_variables(text));
}

std::string flow_scalar(const std::string& text) {
  return is_word(text, "._/=+-") && scalar(text) == text
             ? text
             : "'" + replace_all(recipe::escape_variables(text), "'", "''") + "'";
}

std::string as_name(const std::string& text, const std::string& fallback) {
  std::string name;
  for (const char c : text) {
    if (is_word({&c, 1}, name.empty() ? "_" : "._+-")) {
      name += c;
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  name.erase(name.find_last_not_of('-') + 1);
  return name.empty() ? fallback : name;
}

std::string name_after(const Path& folder) {
  // Projects keep such files in folders of these names.
  const bool is_inner = includes(split_words("requirements envs environments"), folder.name());
  const std::string name = as_name((is_inner ? folder.parent() : folder).name(), "");
  return name == "base" || name == "root" ? "" : name;  // These names mean conda's own environment.
}

void drop_repeats(Strings& texts) {
  std::set<std::string> seen;
  std::erase_if(texts, [&](const std::string& text) { return !seen.insert(text).second; });
}

Strings variables_of(const Draft& draft) {
  Strings names;
  for (const auto& environment : draft.environments) {
    Strings texts;
    for (const PipPart* pip : environment.pip_parts()) {
      texts.push_back(pip->index);
      append(texts, pip->extra_indexes);
      append(texts, pip->find_links);
    }
    append(texts, environment.channels);
    std::ranges::transform(environment.conda, std::back_inserter(texts), &Item::text);
    std::ranges::transform(environment.pip_packages(), std::back_inserter(texts), &Item::text);
    replace_variables(join(texts, " "),
                      [&](std::string_view name) { return names.emplace_back(name); });
    append(names, environment.secret_variables);
  }
  drop_repeats(names);
  return names;
}

std::string text_of(const Draft& draft) {
  Page page;
  for (const auto& text : draft.heading) {
    page.paragraph("", text);
  }
  for (const auto& note : draft.notes) {
    page.paragraph("Note: ", note);
  }
  page.add(0, "version: 1");
  page.add(0, "name: " + scalar(draft.name));
  if (!draft.os.empty()) {
    page.add(0, fmt::format("target: {{os: {}{}}}", draft.os,
                            draft.arch.empty() ? "" : ", arch: " + draft.arch));
  }
  if (const Strings variables = variables_of(draft); !variables.empty()) {
    page.add(0, "\nvars:");
    for (const auto& name : variables) {
      page.add(2, fmt::format("{0}: {{env: {0}, secret: true}}", scalar(name)));
    }
  }
  if (!draft.stack.empty()) {
    page.add(0, "\nstack:");
    page.items(2, draft.stack);
  }
  if (!draft.expect.empty()) {
    page.add(0, "\nexpect: " + draft.expect);
  }
  if (!draft.environments.empty() || !draft.resources.empty()) {
    page.add(0, "\nresources:");
  }
  page.items(2, draft.resources);
  for (const auto& environment : draft.environments) {
    write_environment(page, environment);
  }
  for (const auto& line : draft.closing) {
    page.comment(0, line);
  }
  if (!draft.gpu_stack.empty()) {
    page.add(
        0,
        "\nextras:\n  gpu:  # on wherever there is an NVIDIA card; in an image, give --with gpu");
    page.add(4, "when: {gpu: true}");
    page.add(4, "stack:");
    page.items(Page::k_key, draft.gpu_stack);
  }
  return page.text();
}

}  // namespace provision::draft
