// This file derives PyTorch's releases from PyPI, and their builds from PyTorch's own index.

#include <fmt/core.h>

#include "derive/reader.hpp"
#include "stack/packages.hpp"
#include "stack/releases.hpp"

namespace provision::derive {
namespace {

constexpr const char* k_version_file = "torch/version.py";
constexpr const char* k_cuda_file = "torch/cuda/__init__.py";

// This is a release of torchvision or torchaudio.
struct Pair {
  std::string version;
  std::string pythons;
  std::optional<PipRequirement> torch;
  std::string cuda;

  [[nodiscard]] bool pins() const {
    return torch && !torch->specifiers().empty() && torch->specifiers().front().starts_with("==");
  }

  // torchaudio 2.11.0 asks for no torch, and refuses to load beside one for another CUDA.
  [[nodiscard]] bool suits(const std::string& release, const std::string& of_cuda) const {
    return torch ? torch->matches(Version::parse(Scheme::pep440, release))
                 : cuda == of_cuda && stack::dotted(version) <= stack::dotted(release);
  }
};

// Returns nothing unless each release that could suit has been read.
std::optional<std::vector<Pair>> pairs_named(const std::string& name, const std::string& oldest,
                                             Reader& reader) {
  const std::vector<Release> listed = reader.releases("pypi", name, false);
  std::vector<const Wheel*> wheels;
  std::vector<const Release*> releases;
  for (const auto& release : listed) {
    if (reader.catalog.meets_threshold("derived-" + name, release.version) &&
        (oldest.empty() || stack::dotted(release.version) >= stack::dotted(oldest))) {
      wheels.push_back(release.wheel_for("x86_64"));
      releases.push_back(&release);
    }
  }
  const std::string file = name + "/version.py";
  const auto contents = reader.contents(wheels, {file});
  if (contents.size() < wheels.size()) {
    return std::nullopt;
  }
  std::vector<Pair> pairs;
  for (size_t i = 0; i < wheels.size(); ++i) {
    const Contents& own = contents.at(wheels[i]->name);
    pairs.push_back({releases[i]->version, releases[i]->pythons(), own.requirement({"torch"}),
                     stack::cuda_of_tag(quoted_after(own.file(file), "__version__"))});
  }
  return pairs;
}

// The best is one that was made for this release, then one for the same CUDA, then the newest.
void add_pair(Value& row, const std::string& name, std::vector<Pair> pairs) {
  const std::string cuda = row["pypi"].text;
  std::erase_if(pairs, [&](const Pair& pair) { return !pair.suits(row["version"].text, cuda); });
  if (pairs.empty()) {
    return;
  }
  const Pair best = std::ranges::max(pairs, {}, [&](const Pair& pair) {
    return std::tuple{pair.pins(), pair.cuda == cuda, stack::dotted(pair.version)};
  });
  row.set(name, Value::of(best.version));
  if (!std::ranges::all_of(pairs, &Pair::pins)) {
    Strings wider = row["also_takes"].texts();
    wider.push_back(name + ">=" + pairs.front().version);
    row.set("also_takes", Value::list_of(wider));
  }
  const Strings bounds = split_words(row["python"].text);
  if (!stack::is_in_range(bounds.back(), best.pythons)) {
    row.set("pairs_python", Value::of("<= " + split_words(best.pythons).back()));
  }
}

// From 2.11, PYTORCH_RELEASES_CODE_CC has a set such as {75, 80} for each CUDA. Later releases have
// one for each processor, too.
Value cards_column(std::string_view source, const std::string& cuda, const std::string& arch) {
  size_t at = source.find('"' + cuda + "\":", source.find("\nPYTORCH_RELEASES_CODE_CC"));
  const size_t own = source.find('"' + arch + "\":", at);
  const bool is_by_processor = source.find("\"x86_64\":", at) < source.find('}', at);
  at = source.find('{', is_by_processor ? own : at);
  if (at == std::string_view::npos || (arch != "x86_64" && !is_by_processor)) {
    return {};
  }
  uint64_t lowest = UINT64_MAX;
  for (const auto& word : split(source.substr(at + 1, source.find('}', at) - at - 1), ',')) {
    lowest = std::min(lowest, parse_number(trim(word)).value_or(UINT64_MAX));
  }
  return lowest == UINT64_MAX ? Value{}
                              : Value::of(fmt::format(">= {}.{}", lowest / 10, lowest % 10));
}

std::string cuda_of(const Contents& contents) {
  return stack::first_numbers(
      stack::leading_version(quoted_after(contents.file(k_version_file), "\ncuda")), 2);
}

Value torch_row(const Release& release, const Contents& own, const Contents* arm,
                const stack::Catalog& catalog) {
  const std::string cuda = cuda_of(own);
  const std::string cudnn = own.bound({"nvidia-cudnn*"}, "==");
  if (cuda.empty() || cudnn.empty()) {
    throw Error("its wheel does not say which CUDA and cuDNN it is for");
  }
  const std::string arm_cuda = arm != nullptr ? cuda_of(*arm) : "";
  const std::string source = own.file(k_cuda_file);
  return Value::map_of(
      {{"version", Value::of(release.version)},
       {"python", Value::of(release.pythons())},
       {"builds", Value::list_of({cuda})},
       {"pypi", Value::of(cuda)},
       {"pypi_gpus", cards_column(source, cuda, "x86_64")},
       {"pypi_arm", text_if_any(arm_cuda)},
       {"pypi_arm_gpus", arm_cuda.empty() ? Value{} : cards_column(source, arm_cuda, "aarch64")},
       {"cudnn", Value::of(stack::first_numbers(cudnn, 1))},
       {"pypi_cudnn", Value::of(stack::first_numbers(cudnn, 3))},
       {"glibc", glibc_column(*release.wheel_for("x86_64"), catalog)},
       {"source", Value::of("the wheels on PyPI")}});
}

// A new release cannot go with a pair that is older than that of the release before it.
std::string oldest_pair(const std::string& name, const Release& first, const Rows& known) {
  std::string oldest;
  for (const auto& row : known) {
    if (stack::dotted(row["version"].text) < stack::dotted(first.version)) {
      oldest = row[name].text_or(oldest);
    }
  }
  return oldest;
}

}  // namespace

Rows derive_pytorch(Reader& reader, Rows known) {
  const stack::Framework& torch = reader.catalog.framework(stack::Packaging::indexes);
  std::vector<Release> releases = reader.releases("pypi", torch.package());
  std::erase_if(releases, [&](const Release& release) {
    return !needs_reading(release, torch.name, known, reader);
  });
  std::vector<const Wheel*> wheels;
  std::vector<const Wheel*> arm_wheels;
  for (const auto& release : releases) {
    wheels.push_back(release.wheel_for("x86_64"));
    if (const Wheel* wheel = release.wheel_for("aarch64")) {
      arm_wheels.push_back(wheel);
    }
  }
  const auto contents = reader.contents(wheels, {k_version_file, k_cuda_file});
  const auto on_arm = reader.contents(arm_wheels, {k_version_file});
  std::vector<std::pair<std::string, std::vector<Pair>>> pairs;
  for (const auto& name : contents.empty() ? Strings{} : torch.pairs) {
    const std::string oldest = reader.keeps_known ? oldest_pair(name, releases[0], known) : "";
    const auto found = pairs_named(name, oldest, reader);
    if (!found) {
      return known;
    }
    pairs.emplace_back(name, *found);
  }
  for (const auto& release : releases) {
    const auto own = contents.find(release.wheel_for("x86_64")->name);
    const Wheel* arm = release.wheel_for("aarch64");
    if (own == contents.end() || (arm != nullptr && !on_arm.contains(arm->name))) {
      continue;
    }
    try {
      Value row = torch_row(release, own->second, arm != nullptr ? &on_arm.at(arm->name) : nullptr,
                            reader.catalog);
      for (const auto& [name, candidates] : pairs) {
        add_pair(row, name, candidates);
      }
      replace_series(known, release.version, {row}, torch.name, reader.catalog);
    } catch (const Error& error) {
      reader.problems.push_back(fmt::format("torch {}: {}", release.version, error.what()));
    }
  }
  return known;
}

void set_builds(Rows& releases, const stack::Catalog& catalog) {
  for (auto& row : releases) {
    Strings builds{row["pypi"].text};
    for (const auto& cuda :
         catalog.row("pytorch_builds", "version", row["version"].text)["builds"].texts()) {
      add_once(builds, cuda);
    }
    row.set("builds", Value::list_of(builds));
  }
}

Rows derive_pytorch_builds(Reader& reader, Rows known) {
  const stack::Framework& torch = reader.catalog.framework(stack::Packaging::indexes);
  for (const auto& release : reader.releases("pytorch", torch.package())) {
    // A page that is cut short must take no build away, and the order of preference stays.
    Strings builds =
        reader.catalog.row("pytorch_builds", "version", release.version)["builds"].texts();
    for (const auto& wheel : release.wheels) {
      if (const std::string cuda = stack::cuda_of_tag(wheel.version);
          wheel.arch == "x86_64" && !cuda.empty()) {
        add_once(builds, cuda);
      }
    }
    if (!builds.empty() && reader.catalog.meets_threshold("derived-pytorch", release.version)) {
      replace_series(known, release.version,
                     {Value::map_of({{"version", Value::of(release.version)},
                                     {"builds", Value::list_of(builds)},
                                     {"source", Value::of("PyTorch's index")}})},
                     "pytorch_builds", reader.catalog);
    }
  }
  return known;
}

}  // namespace provision::derive
