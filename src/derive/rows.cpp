// This file has what the tables of releases share.

#include "catalog/tables.hpp"
#include "derive/reader.hpp"
#include "stack/releases.hpp"

namespace provision::derive {

Value text_if_any(const std::string& text) {
  return text.empty() ? Value{} : Value::of(text);
}

std::string quoted_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string_view::npos) {
    return "";
  }
  text.remove_prefix(at + marker.size());
  const Strings parts = split(replace_all(text.substr(0, text.find('\n')), "\"", "'"), '\'');
  return parts.size() > 2 ? parts[1] : "";
}

std::string short_version(const std::string& version) {
  const Strings numbers = split(version, '.');
  return stack::first_numbers(version, numbers.size() > 2 && numbers[2] == "0" ? 2 : 3);
}

Value glibc_column(const Wheel& wheel, const stack::Catalog& catalog) {
  return !wheel.glibc.empty() && catalog.meets_threshold("glibc-is-stated", wheel.glibc)
             ? Value::of(wheel.glibc)
             : Value{};
}

bool needs_reading(const Release& release, const std::string& table, const Rows& known,
                   const Reader& reader) {
  if (!reader.catalog.meets_threshold("derived-" + table, release.version)) {
    return false;
  }
  // An upload takes a while, so a release may have gained Pythons since it was read.
  const auto covers = [&](const Value& row) {
    const std::string newest = row["newest"].text_or(row["version"].text);
    const std::string& python = release.wheel_for("x86_64")->python;
    return stack::is_within(release.version, row["version"].text) &&
           stack::dotted(release.version) <= stack::dotted(newest) &&
           (release.version != newest || stack::is_in_range(python, row["python"].text_or("*")));
  };
  // A mirror may have only some of a release's wheels.
  const auto knows_more = [&](const Value& row) {
    const Strings bounds = split_words(replace_all(row["python"].text, ",", " "));
    const auto is_lacking = [&](const std::string& word) {
      return word.starts_with('3') && !stack::is_in_range(word, release.pythons());
    };
    return row["newest"].text_or(row["version"].text) == release.version &&
           (std::ranges::any_of(bounds, is_lacking) ||
            (row.has("pypi_arm") && release.wheel_for("aarch64") == nullptr));
  };
  return std::ranges::none_of(known, knows_more) &&
         (!reader.keeps_known || std::ranges::none_of(known, covers));
}

void replace_series(Rows& known, const std::string& series, Rows rows, const std::string& table,
                    const stack::Catalog& catalog) {
  for (auto& row : rows) {
    Strings sources{row["source"].text};
    row.erase("source");
    for (const auto& amendment : catalog.rows("amendments")) {
      if (amendment["table"].text != table ||
          !stack::is_in_range(row["version"].text, amendment["versions"].text)) {
        continue;
      }
      for (const auto& column : amendment["set"].items) {
        row.set(column.key, column);
      }
      add_once(sources, amendment["source"].text);
    }
    row.set("source", Value::of(join(sources, "; ")));
  }
  stack::require_rows(table, rows, catalog.frameworks());
  std::erase_if(known,
                [&](const Value& row) { return stack::is_within(row["version"].text, series); });
  append(known, rows);
  std::ranges::stable_sort(known, {},
                           [](const Value& row) { return stack::dotted(row["version"].text); });
}

}  // namespace provision::derive
