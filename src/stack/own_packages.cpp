#include "stack/own_packages.hpp"

#include "resources/pip/markers.hpp"
#include "stack/pins.hpp"
#include "stack/series.hpp"

namespace provision::stack {
namespace {

struct Sighting {
  Mention mention;  // Its component is empty for any other package.
  std::string from;
  std::string text;
  bool is_alias = false;
  Indexes indexes;  // Of PyTorch from pip.
};

using Sightings = std::vector<Sighting>;

void add_wish(Wishes& wishes, const Sighting& sighting, const Catalog& catalog) {
  const Mention& mention = sighting.mention;
  if (mention.component.empty() && !(mention.limit && is_pinned(mention.package, catalog))) {
    return;
  }
  const std::string& name = mention.component.empty() ? mention.package : mention.component;
  const bool is_wheel = sighting.from == "pip" && (name == "cuda" || is_library(name));
  const Wish provided{
      .sources = {is_wheel ? "conda" : sighting.from}, .provided = true, .is_wheel = is_wheel};
  Wish& wish = wishes.parts.emplace(name, provided).first->second;
  if (mention.limit) {
    wish.limits.push_back(*mention.limit);
  }
  if ((name == "pytorch" || name == "jax") && !mention.build.empty()) {
    wish.build = mention.build;
  }
  if (wish.provided && name == "pytorch") {
    wish.indexes = sighting.indexes;
  }
  wish.is_named = true;
  wish.for_cpu = wish.for_cpu || (wish.provided && is_framework(name) && mention.for_cpu);
  wish.is_built = wish.provided && (wish.is_built || mention.is_built);
}

Sighting sighting_of(const Value& spec, const std::string& from) {
  Mention mention = package_in(spec, from);
  mention.component = mention_in(spec, from).value_or(Mention{}).component;
  return {mention, from, spec.text};
}

// An alias's numbers after the series are its own: cuda-cudart 12.1.105 is part of CUDA 12.1.1.
void apply_alias(Sighting& sighting, const Position& position, const Catalog& catalog) {
  Mention& mention = sighting.mention;
  for (const auto& row : catalog.rows("aliases")) {
    if (row["from"].text != sighting.from || !includes(row["names"].texts(), mention.package)) {
      continue;
    }
    sighting.is_alias = true;
    mention.component = row["component"].text;
    if (mention.component == "cuda" && mention.limit && mention.limit->names) {
      mention.limit = range_limit(first_numbers(mention.limit->mentioned.front(), 2), position);
    } else if (mention.component == "cuda" && !cuda_of_tag(mention.package).empty()) {
      mention.limit = range_limit(mention.package.substr(mention.package.size() - 2), position);
    }
  }
}

bool has_package(const Sightings& all, const std::string& glob) {
  return std::ranges::any_of(
      all, [&](const Sighting& each) { return matches_glob(glob, each.mention.package); });
}

// Real environments hold packages that look like a second toolkit or framework, and are not.
bool gives_way(const Sighting& one, const Sighting& other) {
  const Mention& mine = one.mention;
  const Mention& theirs = other.mention;
  if (mine.component != theirs.component || mine.package == theirs.package) {
    return false;
  }
  if (mine.component == "cuda" || is_library(mine.component)) {
    // The wheels of an earlier PyTorch stay behind; nvidia's channel mixes cuda-version freely.
    const bool is_older = other.from == "pip" && mine.package < theirs.package;
    return one.from == "pip" ? other.from == "conda" || is_older
                             : mine.package == "cuda-version" && other.from == "conda" &&
                                   (other.is_alias || theirs.package == "pytorch-cuda");
  }
  return mine.package == "jax" ? theirs.package == "jaxlib" && theirs.limit.has_value()
                               : mine.for_cpu && one.is_alias && !other.is_alias;
}

// The signs of a build without CUDA that lie in other packages than the framework's own.
void mark_cpu_builds(Sightings& all, const Catalog& catalog) {
  for (auto& each : all) {
    Mention& mention = each.mention;
    if (mention.component == "pytorch" && each.from == "conda") {
      mention.for_cpu = mention.for_cpu || has_package(all, "cpuonly");
    } else if (mention.component == "jax" && each.from == "pip") {
      mention.for_cpu = std::ranges::none_of(
          all, [](const Sighting& other) { return matches_glob("jax*cuda*", other.text); });
    } else if (mention.package == "tensorflow" && each.from == "pip" && mention.limit &&
               mention.limit->names && !has_package(all, "tensorflow-gpu")) {
      const std::string series = first_numbers(mention.limit->mentioned.front(), 2);
      mention.for_cpu = catalog.row("tensorflow", "version", series).has("package");
    }
  }
}

std::string named_python(const Wishes& wishes, const Sightings& so_far) {
  Strings named = wishes.has("python") ? wishes.parts.at("python").mentioned(true) : Strings{};
  for (const auto& each : so_far) {
    if (each.mention.component == "python" && each.mention.limit && each.mention.limit->names) {
      append(named, each.mention.limit->mentioned);
    }
  }
  return named.empty() ? "" : named.back();
}

// A requirement without a tag gets the build that its indexes serve.
void add_indexes(Sighting& torch, const Value& keys, const Site& site) {
  Mention& mention = torch.mention;
  const Indexes& indexes = torch.indexes = indexes_of(keys);
  if (!indexes.has_pypi && !indexes.tags.empty()) {
    mention.build = cuda_of_tag(indexes.tags.front());
  }
  const auto has_cuda = [&](const Value& row) {
    return !pypi_cuda(row, site.facts).empty() &&
           (!mention.limit || mention.limit->admits(row["version"].text));
  };
  const auto is_admitted = [&](const Value& row) {
    return mention.limit && mention.limit->admits(row["version"].text);
  };
  const auto& rows = site.catalog.rows("pytorch");
  const bool pypi_lacks_cuda = indexes.has_pypi && indexes.tags.empty() && !is_x86(site.facts) &&
                               std::ranges::any_of(rows, is_admitted) &&
                               std::ranges::none_of(rows, has_cuda);
  mention.for_cpu = mention.for_cpu || indexes.lack_cuda(site.facts) || pypi_lacks_cuda;
}

// A requirement counts only where its marker is known to hold.
void add_requirements(Sightings& all, const Value& keys, const std::string& python,
                      const Site& site) {
  std::vector<Value> specs = keys["packages"].each();
  const size_t asked_for = specs.size();
  append(specs, keys["constraints"].each());
  for (size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].unresolved ||
        resources::marker_holds(PipRequirement::parse(specs[i].text), site.facts, python) != true) {
      continue;
    }
    Sighting sighting = sighting_of(specs[i], "pip");
    Mention& mention = sighting.mention;
    if (mention.component == "pytorch" && mention.build.empty()) {
      add_indexes(sighting, keys, site);
    }
    if (i < asked_for || mention.component.empty() || has_package(all, mention.package)) {
      all.push_back(sighting);
    }
  }
}

Sightings sightings_at(const Place& place, const Wishes& wishes, const Request& request,
                       const Site& site) {
  Sightings all;
  for (const std::string kind : {"conda_env", "pip"}) {
    for (const auto& resource : request.resources) {
      if (resource.kind != kind || place_of(resource) != place) {
        continue;
      }
      if (kind == "pip") {
        add_requirements(all, resource.keys, named_python(wishes, all), site);
      }
      for (const auto& spec :
           kind == "pip" ? std::vector<Value>{} : resource.keys["packages"].each()) {
        all.push_back(sighting_of(spec, "conda"));
      }
    }
  }
  return all;
}

}  // namespace

void add_stack_package(Wishes& wishes, const Value& spec, const std::string& from,
                       const Catalog& catalog) {
  add_wish(wishes, sighting_of(spec, from), catalog);
}

void add_own_packages(Wishes& wishes, const Place& place, const Request& request,
                      const Site& site) {
  Sightings all = sightings_at(place, wishes, request, site);
  const bool installs_framework = std::ranges::any_of(wishes.parts, [](const auto& entry) {
    return is_framework(entry.first) && !entry.second.provided;
  });
  for (auto& each : all) {
    if (each.mention.component.empty() && !installs_framework) {
      apply_alias(each, each.mention.limit ? each.mention.limit->position : Position{},
                  site.catalog);
    }
  }
  mark_cpu_builds(all, site.catalog);
  for (const auto& each : all) {
    const std::string& component = each.mention.component;
    const auto beats = [&](const Sighting& other) { return gives_way(each, other); };
    const bool is_the_stacks = each.is_alias && request.stack.has(component) && each.from == "pip";
    if (component.empty() || (!is_the_stacks && std::ranges::none_of(all, beats))) {
      add_wish(wishes, each, site.catalog);
    }
  }
}

bool has_only_builds_without_cuda(const Wishes& wishes, const Request& request) {
  const bool names_cuda = std::ranges::any_of(wishes.parts, [](const auto& entry) {
    return is_component(entry.first) && entry.first != "python" && !entry.second.for_cpu;
  });
  if (names_cuda || !wishes.has_framework()) {
    return false;
  }
  const Place place = place_of(request);
  Strings specs = request.stack["packages"].texts();
  for (const auto& resource : request.resources) {
    if (const auto other = place_of(resource); other && *other != place) {
      return false;  // That environment is judged against the stack's driver.
    }
    append(specs, resource.keys["packages"].texts());
  }
  return std::ranges::none_of(specs, [](const std::string& spec) {
    return std::ranges::any_of(
        Strings{"cupy*", "numba*", "nvidia*", "*cuda*", "*gpu*", "*-cu1?*"},
        [&](const std::string& glob) { return matches_glob(glob, to_lower(spec)); });
  });
}

}  // namespace provision::stack
