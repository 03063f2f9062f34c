#include "packages/uv/settings.hpp"

#include <toml++/toml.h>

#include <cctype>
#include <sstream>

#include "fetch/url.hpp"
#include "packages/pip/installer.hpp"
#include "util/redact.hpp"

namespace provision {

namespace {

// What is read first ranks first.
class UvSettingsReader {
 public:
  explicit UvSettingsReader(IndexSettings& settings) : m_settings(settings) {}

  void read_variables() {
    for (const std::string name :
         {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"}) {
      for (const auto& word : split_words(replace_all(m_settings.variable(name), "\n", " "))) {
        // The form is [NAME=]ADDRESS.
        const size_t sign = word.find('=');
        const bool is_named = sign < word.find_first_of(":/");
        add_index(address_of(is_named ? word.substr(sign + 1) : word,
                             is_named ? word.substr(0, sign) : ""),
                  name == "UV_DEFAULT_INDEX" || name == "UV_INDEX_URL");
      }
    }
    for (const auto& place : split(m_settings.variable("UV_FIND_LINKS"), ',')) {
      add_links(address_of(place));
    }
  }

  void read_file(const Path& file, const std::string& text) {
    toml::table table;
    try {
      table = toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw Error("cannot read " + file.str() + ": " + error.what(), "correct that file of uv's");
    }
    m_folder = file.parent();
    if (toml::table* of_pip = table["pip"].as_table()) {
      take_indexes(*of_pip);
    }
    take_indexes(table);
    for (const auto& [key, value] : m_rest) {
      table.insert_or_assign(key, value);
    }
    m_rest = table;
    std::ostringstream rest;
    rest << m_rest << "\n";
    m_settings.rest_of_uv = rest.str();
  }

 private:
  // uv finds the login of a named index in two variables.
  [[nodiscard]] std::string address_of(const std::string& place, std::string name = "") const {
    const size_t scheme = place.find("://");
    if (scheme == std::string::npos) {
      return place.empty() ? place : fetch::file_url(m_folder / place);
    }
    for (char& letter : name) {
      const auto code = static_cast<unsigned char>(letter);
      letter = std::isalnum(code) != 0 ? static_cast<char>(std::toupper(code)) : '_';
    }
    const auto part = [&](const char* suffix) {
      return replace_all(fetch::percent_encode(m_settings.variable("UV_INDEX_" + name + suffix)),
                         "/", "%2F");
    };
    const std::string login = part("_USERNAME") + ":" + part("_PASSWORD");
    return login == ":" ? place : without_login(place).insert(scheme + 3, login + "@");
  }

  void add_index(const std::string& address, bool is_default) {
    PipSource& own = m_settings.of_uv;
    if (is_default) {
      own.index = own.index.empty() ? address : own.index;
    } else if (!address.empty()) {
      own.extra_indexes.insert(own.extra_indexes.begin(), address);
    }
  }

  void add_links(const std::string& address) {
    if (!address.empty()) {
      m_settings.of_uv.find_links.push_back(address);
    }
  }

  static toml::array take_list(toml::table& table, const char* key) {
    toml::array list = table[key].is_array() ? *table[key].as_array() : toml::array();
    table.erase(key);
    return list;
  }

  void take_indexes(toml::table& table) {
    for (const auto& entry : take_list(table, "index")) {
      const toml::node_view<const toml::node> index(entry);
      const std::string address =
          address_of(index["url"].value_or(std::string()), index["name"].value_or(std::string()));
      // An explicit index serves only a project's pyproject.toml.
      if (index["explicit"].value_or(false)) {
        continue;
      }
      if (index["format"].value_or(std::string()) == "flat") {
        add_links(address);
      } else {
        add_index(address, index["default"].value_or(false));
      }
    }
    for (const auto& entry : take_list(table, "extra-index-url")) {
      add_index(address_of(entry.value_or(std::string())), false);
    }
    for (const auto& entry : take_list(table, "find-links")) {
      add_links(address_of(entry.value_or(std::string())));
    }
    add_index(address_of(table["index-url"].value_or(std::string())), true);
    table.erase("index-url");
  }

  IndexSettings& m_settings;
  Path m_folder;  // A relative path starts here.
  toml::table m_rest;
};

// uv reads the user's file, and the first of the system's that is there.
std::vector<Path> uv_files(const IndexSettings& settings, const User& user) {
  if (const std::string named = settings.variable("UV_CONFIG_FILE"); !named.empty()) {
    return {Path() / named};
  }
  if (includes(Strings{"1", "y", "yes", "t", "true", "on"},
               to_lower(settings.variable("UV_NO_CONFIG")))) {
    return {};
  }
  std::vector<Path> files;
  for (const auto& folder : settings.folders(user)) {
    files.push_back(folder / "uv/uv.toml");
  }
  files.insert(files.begin(), Path(files.back()));
  files.pop_back();
  files.emplace_back("/etc/uv/uv.toml");
  return files;
}

}  // namespace

IndexSettings with_uv_settings(IndexSettings settings, const host::FileView& files,
                               const User& user) {
  UvSettingsReader reader(settings);
  reader.read_variables();
  const std::vector<Path> paths = uv_files(settings, user);
  append(settings.files, paths);
  for (const auto& path : paths) {
    if (const auto text = files.read(path)) {
      reader.read_file(path, *text);
      if (path != paths.front()) {
        break;
      }
    }
  }
  return settings;
}

void require_one_set_of_indexes(const PipTransaction& transaction, const IndexSettings& settings) {
  if (!transaction.index.empty() || settings.leaves_indexes_to_uv(transaction) ||
      settings.no_index || includes(transaction.options, "--no-index")) {
    return;
  }
  Strings own = settings.of_uv.extra_indexes;
  own.push_back(settings.of_uv.index);
  Strings asked = settings.extra_indexes;
  append(asked, transaction.extra_indexes);
  asked.push_back(settings.index);
  if (const auto index = index_left_out(own, asked)) {
    throw PinClash(
        "uv's settings name the index " + *index + ", but the step or pip's settings name others",
        "say which one the packages come from, with `index` in the step; or name the same "
        "indexes for uv and pip");
  }
}

}  // namespace provision
