#include <fmt/core.h>

#include "app/locking.hpp"
#include "app/target.hpp"
#include "app/workspace.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/output_file.hpp"
#include "cli/plan_text.hpp"
#include "cli/run_text.hpp"
#include "host/system.hpp"
#include "image/goals.hpp"
#include "lock/locker.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision::cli {

namespace {

Exit run_bundle(const Options& options, Console& console) {
  const std::string name = options.out_file.value_or("");
  const Path path = host::Files().resolve(absolute(name));
  constexpr size_t k_start = 4096;
  require_replaceable(name, "bundle", lock::starts_like_bundle, "--out", k_start);
  Input input = read_input(options);
  refuse_saved_plan(input);
  input.lock = read_lock(lock_path(input));
  if (!input.lock && options.lock_file) {
    throw Error("there is no lock at " + lock_path(input).str(), "`provision lock` writes it");
  }
  const Workspace workspace(input.lock ? input : afresh(input), console.events());
  const Project& project = workspace.project();
  lock::Locked locked = project.lock ? lock::Locked{*project.lock} : lock_project(workspace);
  const lock::BundleWriter bundle = gather_bundle(workspace, locked.lock);
  bundle.write(path, warn_of_secrets(input.recipe, bundle.manifest, locked.warnings));

  if (host::needs_system_libraries()) {
    locked.warnings.emplace_back(image::k_needs_libraries);
  }
  const uint64_t size = host::Files().inspect(path).size;
  const std::string program = host::is_windows() ? "" : " provision";
  console.result(warnings_text(locked.warnings));
  console.result(
      {{fmt::format("Bundled {} for {}, {}: {}.", project.name,
                    lock::target_of(project.machine.facts),
                    input.lock ? "as " + lock_path(input).name() + " says" : "as solved just now",
                    contents_of(locked.lock)),
        Tone::good},
       {fmt::format("{} has {}. On the other machine:", name, format_size(size))},
       {fmt::format("   tar -xf {}{}", quote_sh(path.name()), program)},
       {fmt::format("   ./provision apply {} --offline", quote_sh(path.name()))}});
  if (options.json) {
    Json document = lock_document(project, locked, path);
    document["bytes"] = size;
    console.document(finish(document));
  }
  return Exit::done;
}

void check_bundle_flags(const Options& options) {
  refuse_if(!options.out_file, "`bundle` needs --out FILE",
            "name the file to write, such as stack.tar");
  refuse_if(options.dry_run, "--dry-run does not go with `bundle`",
            "leave it out; it changes nothing but the file that it writes");
}

}  // namespace

Subcommand bundle_command() {
  return {.name = "bundle",
          .description = "Write one file that provisions a machine with no network",
          .argument = Argument::recipe,
          .purpose = Purpose::bundle,
          .flags = joined({{out_flag()},
                           picked(planning_flags(), {"--locked", "--lock-file", "--image"}),
                           recipe_flags(),
                           place_flags(),
                           network_flags()}),
          .examples = {{"bundle recipe.yaml --out stack.tar", "For `apply stack.tar --offline`"}},
          .check = check_bundle_flags,
          .run = run_bundle};
}

}  // namespace provision::cli
