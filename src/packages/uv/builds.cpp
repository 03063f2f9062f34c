#include "packages/uv/builds.hpp"

#include <fmt/core.h>

#include "engine/run/job.hpp"
#include "fetch/url.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/tied_builds.hpp"
#include "packages/uv/build_hook.hpp"
#include "packages/uv/compilers.hpp"

namespace provision {

namespace {

// The words are "torch", "compiler" and "cuda".
Strings build_needs_in(const CommandResult& result) {
  constexpr std::string_view k_mark = "provision-build-needs:";
  const size_t at = result.err.find(k_mark);
  return at == std::string::npos
             ? Strings{}
             : split_words(split_lines(result.err.substr(at + k_mark.size())).front());
}

// A build that asks for torch gets an empty one, which does not hide the environment's.
Strings stand_in_for_torch(const SitePackages& site, const User& user, ToolEnvironment& tools) {
  const std::string version = site.version_of(k_torch);
  if (!is_python_version(version)) {
    return {};
  }
  const Path folder = tools.cache(user, "empty-wheels");
  const std::string name = fmt::format("{}-{}-py3-none-any.whl", k_torch, version);
  if (host::Files(tools.on_this_machine(folder)).as(user).inspect(Path() / name).size == 0) {
    const Path hook = put_build_hook(user, tools) / "sitecustomize.py";
    if (const CommandResult result =
            tools.probe({{site.python().str(), "-I", hook.str(), (folder / name).str()}}, user);
        !result.ok()) {
      throw failure_of("python", result);
    }
  }
  return {fmt::format("{} @ {}", k_torch, fetch::file_url(folder / name))};
}

class SourceBuild {
 public:
  SourceBuild(const PipBatch& batch, const Job& job)
      : m_batch(batch),
        m_job(job),
        m_user(job.step.user),
        m_name(batch.solution.changes.front().name),
        m_site(job.files, batch.transaction, m_user),
        m_former(build_mark_of(m_site, m_name)) {}

  void run() {
    CommandResult result = m_job.run(watched_command());
    while (!result.ok() && !host::interrupted() && learn_from(result)) {
      result = m_job.run(m_is_tied ? tied_command() : watched_command());
    }
    if (!result.ok()) {
      throw failure_of(fmt::format("{} cannot be built: uv", m_name), result, hint());
    }
    if (m_is_tied && m_site.folder_of(k_torch)) {
      write_build_mark({m_site.version_of(k_torch), has_kernels(), capabilities()},
                       SitePackages(m_job.files, m_batch.transaction, m_user), m_name, m_job.files);
    }
  }

 private:
  bool learn_from(const CommandResult& failure) {
    const std::string module = missing_module_in(failure);
    if (module == k_old_module && !m_is_old) {
      m_job.events(Notice{m_name + " needs an older setuptools"});
      return m_is_old = true;
    }
    if (m_is_tied || !needs_environment(failure)) {
      return false;
    }
    m_needs = build_needs_in(failure);
    return m_is_tied = true;
  }

  [[nodiscard]] bool has_kernels() const {
    return includes(m_needs, "cuda") && !cuda_of_torch(m_site).empty();
  }

  // Without a card in sight, a package is built again for the cards that it was built for.
  [[nodiscard]] Strings capabilities() const {
    const Strings cards = has_kernels() ? m_job.capabilities() : Strings{};
    return cards.empty() && has_kernels() && m_former ? m_former->capabilities : cards;
  }

  [[nodiscard]] std::string hint() const {
    return has_kernels() && capabilities().empty() ? "it has CUDA code, and no card is in sight; "
                                                     "name one with --gpu, such as --gpu H100"
                                                   : "the run's log has all that its build printed";
  }

  [[nodiscard]] Command plain_command() const {
    Strings arguments = batch_arguments(m_batch, "install", m_job.tools);
    arguments.emplace_back("--force-reinstall");
    Command command = pip_command(arguments, m_batch.transaction, m_site, m_user, m_job);
    Strings constraints = stand_in_for_torch(m_site, m_user, m_job.tools);
    append(constraints, m_is_old ? Strings{k_old_setuptools} : Strings{});
    constrain_builds(command, constraints, m_user, m_job.tools);
    return command;
  }

  [[nodiscard]] Command watched_command() const {
    Command command = plain_command();
    if (m_site.folder_of(k_torch)) {
      use_build_hook(command, "watch", m_user, m_job.tools);
    }
    return command;
  }

  [[nodiscard]] Command tied_command() const {
    ToolEnvironment& tools = m_job.tools;
    Command command = plain_command();
    use_build_hook(command, "tied", m_user, tools);
    command.environment["PROVISION_BUILD_SITE"] = m_site.site_folder().str();
    const Strings cards = capabilities();
    m_job.events(Notice{fmt::format(
        "building {} against {}{}", m_name,
        m_needs.empty() ? "the environment's packages" : "torch " + m_site.version_of(k_torch),
        cards.empty() ? "" : ", for compute capability " + join(cards, ", "))});
    // uv's cache tells sources and Pythons apart, but knows nothing of the rest.
    Strings key{cuda_of_torch(m_site), join(cards, " ")};
    key.push_back(includes(m_needs, "compiler") ? add_compilers(command, cards, m_site, m_job)
                                                : "");
    for (const auto& [name, version] : m_site.versions()) {
      if (name != m_name && (m_needs.empty() || name == k_torch || name == "numpy")) {
        append(key, {name, version});
      }
    }
    const Path cache =
        tools.cache(m_user, "uv-builds/" + Sha256::of(join(key, "\n")).hex().substr(0, 16));
    command.environment["UV_CACHE_DIR"] = cache.str();
    // setuptools would reuse the objects that an earlier build has left in a folder.
    command.environment["DIST_EXTRA_CONFIG"] =
        tools
            .put(m_user, "setuptools.cfg",
                 fmt::format("[build]\nbuild_base = {}\n[build_ext]\nforce = 1\n",
                             tools.staging(m_user).str()))
            .str();
    command.time_limit = std::chrono::hours(24);
    return command;
  }

  const PipBatch& m_batch;
  const Job& m_job;
  const User& m_user;
  std::string m_name;
  SitePackages m_site;
  std::optional<BuildMark> m_former;
  Strings m_needs;
  bool m_is_tied = false;
  bool m_is_old = false;
};

}  // namespace

void build_with_uv(const PipBatch& batch, const Job& job) {
  SourceBuild(batch, job).run();
}

void watch_builds(Command& command, const SitePackages& site, const User& user,
                  ToolEnvironment& tools) {
  if (site.folder_of(k_torch)) {
    constrain_builds(command, stand_in_for_torch(site, user, tools), user, tools);
    use_build_hook(command, "watch", user, tools);
  }
}

bool needs_environment(const CommandResult& result) {
  return !build_needs_in(result).empty() || !missing_module_in(result).empty();
}

}  // namespace provision
