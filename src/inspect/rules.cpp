#include "inspect/rules.hpp"

#include <fmt/core.h>

#include "host/probe.hpp"
#include "stack/releases.hpp"

namespace provision::inspect {

Rules::Rules(const Package& package, const stack::Catalog& catalog) {
  const std::string version = stack::leading_version(package.version);
  for (const auto& row : catalog.rows("binaries")) {
    const bool is_named = std::ranges::any_of(row["packages"].items, [&](const Value& glob) {
      return matches_glob(glob.text, package.name);
    });
    if (is_named && (!row.has("versions") ||
                     (!version.empty() && stack::is_in_range(version, row["versions"].text)))) {
      rows.push_back(&row);
    }
  }
}

Strings Rules::all(std::string_view key) const {
  Strings found;
  for (const Value* row : rows) {
    append(found, (*row)[key].texts());
  }
  return found;
}

const Value& Rules::first(std::string_view key) const {
  const auto found = std::ranges::find_if(rows, [&](const Value* row) { return row->has(key); });
  return found == rows.end() ? stack::no_row() : (**found)[key];
}

bool Rules::has_own_kernels() const {
  return std::ranges::any_of(rows, [](const Value* row) {
    return (row->has("kernels") || row->has("needs_kernels")) &&
           !includes((*row)["packages"].texts(), "*");
  });
}

Strings Rules::kernels_for(uint32_t capability) const {
  Strings globs;
  for (const Value* row : rows) {
    if (!row->has("gpus") || stack::is_in_range(capability_text(capability), (*row)["gpus"].text)) {
      append(globs, (*row)["kernels"].texts());
    }
  }
  return globs;
}

Strings listed_names(std::string_view name, const stack::Catalog& catalog) {
  return catalog.row("library_lists", "name", name)["names"].texts();
}

std::string missing_library_id(const std::string& soname, const stack::Catalog& catalog) {
  for (const auto& row : catalog.rows("load_faults")) {
    if (matches_any(row["libraries"].texts(), Path() / soname) && row.has("missing")) {
      return row["missing"].text;
    }
  }
  return "library-missing";
}

std::string cuda_in_name(const std::string& soname, const stack::Catalog& catalog) {
  const size_t mark = soname.find(".so.");
  return mark != std::string::npos && matches_any(listed_names("toolkit", catalog), Path() / soname)
             ? stack::first_numbers(stack::leading_version(soname.substr(mark + 4)), 2)
             : "";
}

std::string capability_text(uint32_t capability) {
  return fmt::format("{}.{}", capability / 10, capability % 10);
}

uint32_t capability_number(const std::string& text) {
  return static_cast<uint32_t>(parse_number(replace_all(text, ".", "")).value_or(0));
}

std::string declared_version(const Package& package, const Rules& rules, const std::string& marker,
                             const host::FileView& files) {
  const Value& file = rules.first("build_file");
  const std::string text =
      file.is_set() ? "\n" + host::Probe(files).text((package.site / file.text).str()) : "";
  const size_t at = text.find(marker);
  if (marker.empty() || at == std::string::npos) {
    return {};
  }
  const size_t digit = text.find_first_of("0123456789\n)", at + marker.size());
  return digit == std::string::npos ? "" : stack::leading_version(text.substr(digit, 12));
}

std::string declared_cuda(const Package& package, const Rules& rules, const host::FileView& files) {
  const std::string version =
      declared_version(package, rules, rules.first("cuda_after").text, files);
  if (!version.empty()) {
    return stack::first_numbers(version, 2);
  }
  for (const auto& word : split(package.name, '-')) {
    // The names are like nvidia-cublas-cu12, cupy-cuda12x and cupy-cuda102.
    const size_t start = word.starts_with("cuda") ? 4 : 2;
    if (word.starts_with("cu") && word.size() >= start + 2 && word[start] == '1' &&
        parse_number(word.substr(start, 2))) {
      const std::string minor = word.substr(start + 2);
      return word.substr(start, 2) + (parse_number(minor) ? "." + minor : "");
    }
  }
  return {};
}

}  // namespace provision::inspect
