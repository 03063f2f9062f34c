// This file lists the columns of the tables in catalog/binaries.yaml.

#include "catalog/tables.hpp"

namespace provision::stack {

using namespace recipe::shapes;

std::vector<Table> binary_tables() {
  const recipe::Shape globs = list(text());
  return {
      {"binaries",
       {"name"},
       {required("name", text(), "What the row is about."),
        required("packages", globs, "The packages that it holds for."),
        key("versions", range_shape(), "Their releases. Default: all."),
        key("id", text(), "The finding for a build that does not suit."),
        key("provides", globs, "The libraries that tie other packages to this framework."),
        key("after", globs, "The frameworks that it imports, without being linked to them."),
        key("cpu_id", text(), "The finding for a build of the framework that has no GPU code."),
        key("build_file", text(), "The file that describes the build, from the site folder."),
        key("cuda_after", text(), "The text in it that CUDA's version follows."),
        key("cudnn_after", text(), "The same for the cuDNN that `opener` opens."),
        key("same_cuda", flag(), "Whether it refuses a framework of another CUDA major."),
        key("global", globs, "The files that it loads first, with RTLD_GLOBAL."),
        key("preloads_as_in", text(), "The source that lists what it loads if those fail."),
        key("always_preloads", flag(), "Whether it loads that in any case."),
        key("main", globs, "The files that must load."),
        key("one_of", globs, "Files of which one must load."),
        key("gpu_global", globs, "As `global`, when it uses a GPU."),
        key("gpu_main", globs, "As `main`, when it uses a GPU."),
        key("ignored", globs, "The files that it does not load on an NVIDIA machine."),
        key("by_cuda", text(), "The file that it picks by the framework's CUDA, with * for 128."),
        key("cuda_variable", text(), "The variable that overrides that choice."),
        key("takes_nearest", flag(), "Whether another minor version will do."),
        key("opener", globs, "The file that opens libraries by name."),
        key("opens", globs, "Their names."),
        key("opens_toolkit", flag(), "Whether it opens those of the table `libraries` too."),
        key("parts_id", text(), "The finding if they are not of the opener's own release."),
        key("preloads", flag(), "Whether it may load its dependencies' libraries. Default: true."),
        key("finds", globs, "Other packages whose libraries it finds by itself."),
        key("may_find", globs, "Packages whose libraries serve only if the program helps."),
        key("advice", text(), "How the program can help."),
        key("kernels", globs, "The libraries that must have code for the card."),
        key("gpus", range_shape(), "The cards for which this row's `kernels` hold."),
        key("needs_kernels", flag(), "Whether it is of no use without any of its kernels."),
        key("optional", flag(), "Whether its dependants can do without what does not work."),
        key("by_card", globs, "The libraries that pick their kernels by the card."),
        key("uniform", globs, "The libraries that build all their kernels for the same cards."),
        key("compilers", globs, "Its programs that compile kernels at run time, if it has any.")}},
      {"load_faults",
       {"name"},
       {required("name", text(), "What the row is about."),
        key("libraries", globs, "Its libraries."), key("symbols", globs, "Their symbols."),
        key("missing", text(), "The finding if one is missing."),
        key("comes_with", text(), "What to install then."),
        key("too_old", text(), "The finding if one lacks a symbol."),
        key("fix", text(), "What to do, if no package is known to have it.")}},
      {"library_lists",
       {"name"},
       {required("name", text(), "What the code asks for."),
        required("names", globs, "Libraries or cards.")}},
      {"ptx",
       {"version"},
       {required("version", version_shape(), "A version of PTX."),
        required("cuda", version_shape(), "The first toolkit that writes it."),
        required("driver", version_shape(), "The first driver that compiles it.")}},
  };
}

}  // namespace provision::stack
