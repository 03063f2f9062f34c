#include "stack/torch_wheels.hpp"

#include "catalog/tables.hpp"
#include "stack/library_wheels.hpp"
#include "stack/releases.hpp"
#include "stack/served.hpp"

namespace provision::stack {
namespace {

// This is one build of a release, and how its wheels are asked for.
class TorchBuild {
 public:
  TorchBuild(const Option& torch, std::string tag, const Request& request)
      : m_torch(torch), m_package(torch.framework->package()), m_tag(std::move(tag)) {
    const auto found = std::ranges::find(request.installed, torch.component, &Installed::component);
    if (found != request.installed.end()) {
      m_installed = found->wheels;
    }
  }

  // PyPI's wheels have no tag in their version. An installed wheel of the right build keeps its
  // origin.
  void choose_origin(bool is_on_pypi) {
    const Wheel* torch = installed(m_package);
    const bool is_there = torch != nullptr && !torch->tag.empty() &&
                          is_within(leading_version(torch->version), m_torch.version);
    const bool has_tag = is_there && contains(torch->version, "+");
    if (is_there && torch->tag == m_tag) {
      m_is_tagged = has_tag;
    } else {
      m_is_tagged = !is_on_pypi || (is_there && !has_tag);
    }
  }

  void set_tagged(bool is_tagged) { m_is_tagged = is_tagged; }
  [[nodiscard]] bool is_tagged() const { return m_is_tagged; }
  [[nodiscard]] const std::string& tag() const { return m_tag; }

  [[nodiscard]] const Wheel* installed(const std::string& name) const {
    const auto found = m_installed.find(name);
    return found == m_installed.end() ? nullptr : &found->second;
  }

  // The pairs refuse to load beside a torch for another CUDA.
  [[nodiscard]] bool is_other_build(const std::string& name) const {
    const Wheel* wheel = installed(name);
    return wheel != nullptr && !wheel->tag.empty() && !wheel->tag.starts_with(m_tag);
  }

  // Returns empty text if the catalog does not know the release.
  [[nodiscard]] std::string release_of(const std::string& name) const {
    const Value& row = *m_torch.row;
    if (name == m_package) {
      return m_torch.version;
    }
    if (row["version"].text != m_torch.version) {
      return "";
    }
    const std::string cuda = cuda_of_tag(m_tag);
    return row[name + "_for"][cuda].text_or(row[name].text);
  }

  [[nodiscard]] std::string requirement(const std::string& name) const {
    return requirement(name, release_of(name));
  }

  // `release` may be a series, or empty for any.
  [[nodiscard]] std::string requirement(const std::string& name, std::string release) const {
    const Wheel* wheel = installed(name);
    const std::string present = wheel != nullptr ? leading_version(wheel->version) : "";
    const bool displaces = is_other_build(name) && (release.empty() || is_within(present, release));
    if (displaces && release.empty() && contains(wheel->version, "+")) {
      return name + "!=" + wheel->version;
    }
    if (displaces) {
      release = present;
    }
    if (split(release, '.').size() < 3) {
      return release.empty() ? name : name + "==" + release + ".*";
    }
    if (m_is_tagged) {
      return name + "==" + release + "+" + m_tag;
    }
    return name + (displaces ? "===" : "==") + release;
  }

 private:
  const Option& m_torch;
  std::string m_package;
  std::string m_tag;
  std::map<std::string, Wheel> m_installed;
  bool m_is_tagged = true;
};

// Returns the bound that the stack's `packages` put on a pair.
std::optional<Limit> own_limit(const std::string& name, const Site& site) {
  for (const auto& spec : site.stack["packages"].each()) {
    if (const Mention mention = package_in(spec, manager_of(spec.text, "pip", site.catalog));
        mention.package == name && mention.limit) {
      return mention.limit;
    }
  }
  return std::nullopt;
}

// Returns whether a pair that the stack does not ask for is installed, and would no longer load.
bool is_left_behind(const std::string& name, const TorchBuild& build, const Option& torch,
                    const Catalog& catalog) {
  const Wheel* wheel = build.installed(name);
  if (wheel == nullptr) {
    return false;
  }
  const Constraint present{.limits = {range_limit(leading_version(wheel->version), {})}};
  const Wheel* old_torch = build.installed(torch.framework->package());
  const bool torch_moves = old_torch == nullptr ||
                           build.is_other_build(torch.framework->package()) ||
                           !is_within(leading_version(old_torch->version), torch.version);
  return torch_moves && (build.is_other_build(name) ||
                         std::ranges::any_of(pins_of(torch, catalog), [&](const Pin& pin) {
                           return pin.package == name && !pin.leaves_room_for(present);
                         }));
}

TorchBuild build_to_ask_for(const Option& torch, const Request& request, const Site& site) {
  const Value& own_index = site.stack[torch.component]["index"];
  const Indexes indexes = indexes_at(own_index.text);
  const bool is_for_cpu = wants_no_gpu(site.stack);
  const std::string usual_tag = is_for_cpu ? "cpu" : tag_of(torch.build);
  const std::string tag = indexes.tags.empty() ? usual_tag : indexes.tags.front();
  TorchBuild build(torch, tag, request);
  if (indexes.has_pypi) {
    build.set_tagged(false);
  } else if (is_for_cpu && site.catalog.has_gpu_stacks(site.facts)) {
    build.choose_origin(false);
  } else if (cuda_of_tag(tag).empty()) {
    // The tags of ROCm's wheels, and of those for other processors, need not be their index's name.
    build.set_tagged(build.is_other_build(torch.framework->package()));
  } else {
    const bool is_unknown = own_index.is_set() && indexes.tags.empty();
    build.choose_origin(indexes.tags.empty() &&
                        (torch.build == pypi_cuda(*torch.row, site) ||
                         (is_unknown && !site.catalog.has_gpu_stacks(site.facts))));
  }
  return build;
}

}  // namespace

TorchRequest torch_request(const Option& torch, const Request& request, const Site& site) {
  const Value& own_index = site.stack[torch.component]["index"];
  const TorchBuild build = build_to_ask_for(torch, request, site);
  const std::string usual_index = fill_placeholders(torch.framework->index, {{"tag", build.tag()}});
  TorchRequest wanted{{build.requirement(torch.framework->package())}, own_index.text};
  if (!own_index.is_set() && wants_no_gpu(site.stack)) {
    wanted.index = usual_index;
  } else if (!own_index.is_set() && build.is_tagged()) {
    const Value& index = site.catalog.row("pytorch_indexes", "cuda", torch.build);
    wanted.index = index["url"].text_or(usual_index);
    wanted.is_index_confirmed = (index.is_set() && !is_unconfirmed(index)) ||
                                !site.catalog.derived("pytorch_builds").read.empty();
  }
  for (const auto& name : torch.framework->pairs) {
    if (!includes(pairs_in(*torch.framework, site), name) &&
        !is_left_behind(name, build, torch, site.catalog)) {
      continue;
    }
    // The resolver has checked that the recipe's own bound suits this torch.
    const auto limit = own_limit(name, site);
    const std::string pair = build.release_of(name);
    const bool is_overruled = limit && !pair.empty() && !limit->admits(pair);
    if (!is_overruled) {
      wanted.requirements.push_back(build.requirement(name));
    } else if (build.is_tagged()) {
      wanted.requirements.push_back(
          build.requirement(name, limit->names ? limit->mentioned.front() : ""));
    }
  }
  return wanted;
}

void tie_own_torch(std::vector<Resource>& own, const Option& torch, const Request& request,
                   const Site& site) {
  for (auto& resource : own) {
    if (resource.kind != "pip" || place_of(resource) != place_of(request, site.catalog)) {
      continue;
    }
    const Indexes indexes = indexes_of(resource.keys);
    const bool has_index = includes(indexes.tags, tag_of(torch.build));
    TorchBuild build(torch, tag_of(torch.build), request);
    if (!build.is_other_build(torch.framework->package()) ||
        !(has_index || (indexes.has_pypi && torch.build == pypi_cuda(*torch.row, site)))) {
      continue;
    }
    build.set_tagged(has_index);
    for (const auto& spec : resource.keys["packages"].each()) {
      const Mention mention = package_in(spec, "pip");
      if (build.is_other_build(mention.package)) {
        const bool is_named = mention.limit && mention.limit->names;
        add_constraint(resource, is_named ? build.requirement(mention.package,
                                                              mention.limit->mentioned.front())
                                          : build.requirement(mention.package));
      }
    }
  }
}

}  // namespace provision::stack
