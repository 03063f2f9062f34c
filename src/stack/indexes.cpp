#include "stack/indexes.hpp"

#include "stack/packages.hpp"

namespace provision::stack {
namespace {

// Returns the host, and then the folders.
Strings segments_of(const std::string& url) {
  const size_t scheme = url.find("://");
  Strings segments =
      split(to_lower(scheme == std::string::npos ? url : url.substr(scheme + 3)), '/');
  while (segments.size() > 1 && segments.back().empty()) {
    segments.pop_back();
  }
  return segments;
}

// The tag is a folder, as in whl/cu126, or ends a folder's name, as in pytorch-cu126/simple.
std::string tag_in(const std::string& url) {
  const Strings segments = segments_of(url);
  for (size_t i = segments.size(); i-- > 1;) {
    std::string word = segments[i].substr(segments[i].rfind('-') + 1);
    if (word == "cpu" || word == "xpu" || word == "rocm" || matches_glob("rocm?*.*", word) ||
        (!cuda_of_tag(word).empty() && word == tag_of(cuda_of_tag(word)))) {
      return word;
    }
  }
  return "";
}

// Other projects name their indexes after CUDA too, and have no torch there.
bool serves_torch(const std::string& url) {
  const Strings segments = segments_of(url);
  return contains(to_lower(url), "pytorch") || includes(segments, "torch") ||
         includes(segments, "repo.radeon.com") || (segments.size() == 3 && segments[1] == "whl");
}

}  // namespace

bool Indexes::lack_cuda(const Facts& facts) const {
  return tags.empty() ? has_pypi && facts.is_windows() : cuda_of_tag(tags.front()).empty();
}

std::string Indexes::cuda_for(const Value& row, const Site& site) const {
  for (const auto& tag : tags) {
    if (includes(row["builds"].texts(), cuda_of_tag(tag))) {
      return cuda_of_tag(tag);
    }
  }
  return has_pypi ? pypi_cuda(row, site) : "";
}

Indexes indexes_of(const Value& keys) {
  Indexes indexes;
  const auto add = [&](const std::string& url, bool is_main, bool is_index) {
    if (const std::string tag = tag_in(url); tag.empty()) {
      indexes.has_pypi = indexes.has_pypi || is_index;
    } else if (is_main || serves_torch(url)) {
      add_once(indexes.tags, tag);
    }
  };
  if (!includes(keys["options"].texts(), "--no-index")) {
    add(keys["index"].text, true, true);
    for (const auto& url : keys["extra_indexes"].texts()) {
      add(url, false, true);
    }
  }
  for (const auto& url : keys["find_links"].texts()) {
    add(url, false, false);
  }
  // Among builds of one release, pip takes the tag that sorts last as text.
  std::ranges::sort(indexes.tags, std::greater<>());
  return indexes;
}

Indexes indexes_at(const std::string& url) {
  if (const std::string tag = tag_in(url); !tag.empty()) {
    return {{tag}};
  }
  const Strings segments = segments_of(url);
  return {.has_pypi = !segments.empty() && segments.front() == "pypi.org"};
}

std::string pypi_cuda(const Value& row, const Site& site) {
  const Value* column = site.catalog.processor(site.facts).find("pypi_column");
  return column == nullptr || site.facts.is_windows() ? "" : row[column->text].text;
}

std::string tag_of(const std::string& cuda) {
  return "cu" + replace_all(cuda, ".", "");
}

}  // namespace provision::stack
