#include "stack/stack.hpp"

#include <fmt/core.h>

#include "base/conda_spec.hpp"
#include "base/version_range.hpp"
#include "resources/keys.hpp"

namespace provision::stack {
namespace {

using namespace recipe::shapes;

Version dotted(const std::string& text) {
  return Version::parse(Scheme::dotted, text);
}

Value version_of(const Value& component) {
  return component.type == Value::Type::map ? component["version"] : component;
}

// "3.11" of "3.11.4"; empty unless the component names one series.
std::string series_of(const Value& component) {
  Strings parts = split(version_of(component).text, '.');
  parts.resize(2);
  return parse_number(parts[0]) && parse_number(parts[1]) ? join(parts, ".") : "";
}

class Resolver {
 public:
  Resolver(const Value& stack, const std::string& name, Path folder, const Facts& facts,
           const Catalog& catalog)
      : m_stack(stack),
        m_env(stack["python"]["env"].text_or(name)),
        m_folder(std::move(folder)),
        m_facts(facts),
        m_catalog(catalog) {}

  Resolution resolve() {
    const Value* framework = m_stack.has("tensorflow") ? &row_for("tensorflow") : nullptr;
    choose("tensorflow", framework != nullptr ? (*framework)["version"].text : "", "");
    const std::string python =
        choose("python", framework != nullptr ? newest_of((*framework)["python"].text) : "",
               "the newest that TensorFlow supports");
    const std::string cuda = choose("cuda", framework != nullptr ? (*framework)["cuda"].text : "",
                                    "what TensorFlow was built for");
    const std::string cudnn =
        choose("cudnn", framework != nullptr ? split((*framework)["cudnn"].text, '.')[0] : "",
               "what TensorFlow was built for");
    if (framework != nullptr) {
      require_fit("python", python, (*framework)["python"].text);
      require_fit("cuda", cuda, same_major((*framework)["cuda"].text));
      require_fit("cudnn", contains(cudnn, ".") ? cudnn : (*framework)["cudnn"].text,
                  same_major((*framework)["cudnn"].text));
    }
    const Value* toolkit = cuda.empty() ? nullptr : &row_of("cuda", cuda);
    m_result.needs_gpu = toolkit != nullptr || m_stack.has("driver");
    if (m_result.needs_gpu) {
      check_driver(toolkit);
    }
    if (!python.empty() || toolkit != nullptr || m_stack.has("packages") ||
        m_stack.has("jupyter")) {
      add_environment(python, cuda, cudnn, toolkit);
    }
    return m_result;
  }

 private:
  static std::string same_major(const std::string& tested) {
    return fmt::format(">= {}, <= {}", tested, split(tested, '.')[0]);
  }

  static std::string newest_of(const std::string& range) { return split_words(range).back(); }

  const Value& row_for(const std::string& component) const {
    return row_of(component, version_of(m_stack[component]).text_or("*"));
  }

  const Value& row_of(const std::string& component, const std::string& wanted) const {
    Strings known;
    for (const auto& row : m_catalog.rows(component)) {
      const std::string& version = row["version"].text;
      if (wanted.starts_with(version + ".") ||
          VersionRange::parse(Scheme::dotted, wanted).contains(dotted(version))) {
        return row;
      }
      known.push_back(version);
    }
    throw Error(fmt::format("the catalog has no {} {}", component, wanted),
                "it has " + join(known, ", "), m_stack[component].position);
  }

  std::string choose(const std::string& component, const std::string& fallback,
                     const std::string& why) {
    const bool named = !series_of(m_stack[component]).empty();
    std::string version = named ? version_of(m_stack[component]).text : fallback;
    if (!named && version_of(m_stack[component]).is_set() &&
        (version.empty() ||
         !VersionRange::parse(Scheme::dotted, version_of(m_stack[component]).text)
              .contains(dotted(version)))) {
      throw Error(fmt::format("no {} that the catalog knows is {}", component,
                              version_of(m_stack[component]).text),
                  "name a release, such as 3.11", m_stack[component].position);
    }
    if (!version.empty()) {
      m_result.choices.push_back({component, version, "conda", named ? "as the recipe says" : why});
    }
    return version;
  }

  void require_fit(const std::string& component, const std::string& version,
                   const std::string& range) const {
    if (!VersionRange::parse(Scheme::dotted, range).contains(dotted(version))) {
      throw Error(fmt::format("tensorflow {} cannot run with {} {}",
                              m_result.choices.front().version, component, version),
                  fmt::format("it needs {} {}", component, range), m_stack[component].position);
    }
  }

  void check_driver(const Value* toolkit) {
    m_result.choices.push_back(
        {"driver", m_facts.driver, "host",
         m_facts.wsl ? "Windows provides it" : "none is installed by this recipe"});
    if (toolkit != nullptr && !m_facts.driver.empty() &&
        dotted(m_facts.driver) < dotted((*toolkit)["driver"].text)) {
      throw Error(fmt::format("cuda {} cannot run on driver {}", (*toolkit)["version"].text,
                              m_facts.driver),
                  fmt::format("install driver {} or later", (*toolkit)["driver"].text),
                  m_stack.position);
    }
  }

  void add(const std::string& kind, Value keys, const std::string& cause,
           const std::string& reason) {
    const Position& place = m_stack.has(cause) ? m_stack[cause].key_position : m_stack.position;
    keys.locate(place);
    m_result.resources.push_back({kind, std::move(keys), place, m_folder, reason});
  }

  void add_environment(const std::string& python, const std::string& cuda, const std::string& cudnn,
                       const Value* toolkit) {
    const Value& prefix = m_stack["python"]["prefix"];
    const Value env = Value::of(prefix.text_or(m_env));
    const Value& tensorflow = m_stack["tensorflow"];
    Strings specs{python.empty() ? "python" : "python=" + python};
    if (toolkit != nullptr) {
      specs.push_back((*toolkit)["conda"].text + "=" + cuda);
    }
    if (!cudnn.empty()) {
      specs.push_back("cudnn=" + cudnn);
    }
    if (tensorflow.is_set()) {
      // Naming the build keeps conda from settling for one without CUDA.
      specs.push_back(fmt::format("tensorflow={}{}={}", m_result.choices.front().version,
                                  tensorflow.has("build") ? "" : ".*",
                                  tensorflow["build"].text_or("cuda*")));
    }
    append(specs, m_stack["packages"].texts());
    if (m_stack.has("jupyter")) {
      specs.emplace_back("ipykernel");
    }
    add("conda_env",
        Value::map_of({{prefix.is_set() ? "prefix" : "name", env},
                       {"packages", Value::list_of(specs)},
                       {"cuda", toolkit != nullptr ? (*toolkit)["version"] : Value{}},
                       {"shell_init", m_stack["python"]["shell_init"]}}),
        "python", "");
    if (toolkit != nullptr) {
      add_cuda_paths(env, *toolkit, tensorflow.is_set() ? series_of(Value::of(python)) : "");
    }
    if (const Value* jupyter = m_stack.find("jupyter")) {
      add("jupyter_kernel",
          Value::map_of({{"name", Value::of((*jupyter)["name"].text_or(m_env))},
                         {"display_name", (*jupyter)["display_name"]},
                         {"env", env}}),
          "jupyter", "");
    }
  }

  void add_cuda_paths(const Value& env, const Value& toolkit, const std::string& xla_python) {
    Value variables = Value::map_of(
        {{"name", Value::of("cuda")},
         {"scope", Value::of("conda")},
         {"env", env},
         {"prepend", Value::map_of({{"LD_LIBRARY_PATH", Value::list_of({"$CONDA_PREFIX/lib"})}})}});
    if (!xla_python.empty()) {
      const auto link = [&](const std::string& path, const std::string& target,
                            const std::string& reason) {
        add("link",
            Value::map_of({{"env", env}, {"path", Value::of(path)}, {"to", Value::of(target)}}),
            "tensorflow", reason);
      };
      add("pip",
          Value::map_of({{"env", env}, {"packages", Value::list_of({toolkit["ptxas"].text})}}),
          "tensorflow", "XLA needs ptxas, which conda's CUDA runtime lacks");
      link("bin/ptxas", "../lib/python" + xla_python + "/site-packages/nvidia/cuda_nvcc/bin/ptxas",
           "XLA looks for ptxas there");
      link("nvvm/libdevice/libdevice.10.bc", "../../lib/libdevice.10.bc",
           "XLA looks for libdevice there");
      variables.set(
          "set", Value::map_of(
                     {{"XLA_FLAGS",
                       Value::map_of({{"path", Value::of("$CONDA_PREFIX")},
                                      {"format", Value::of("--xla_gpu_cuda_data_dir=\"%s\"")}})}}));
    }
    add("environment", variables, "cuda", "programs must find the environment's CUDA");
  }

  const Value& m_stack;
  std::string m_env;
  Path m_folder;
  const Facts& m_facts;
  const Catalog& m_catalog;
  Resolution m_result;
};

recipe::Shape component(std::vector<recipe::Shape> more = {}) {
  const recipe::Shape version =
      text([](const std::string& range) { VersionRange::parse(Scheme::dotted, range); });
  more.insert(more.begin(), {key("version", version, "A series, a range, or latest."),
                             key("from", choice({"conda"}), "Where it comes from.")});
  return either({version, record(more)});
}

}  // namespace

recipe::Shape stack_shape() {
  recipe::Shape shape = record({
      key("driver",
          record({required("from", choice({"host"}), "host uses the driver that is there.")}),
          "NVIDIA's driver."),
      key("cuda", component(), "The CUDA runtime."),
      key("cudnn", component(), "cuDNN."),
      key("python",
          component({key("env", text(), "The conda environment's name. Default: the recipe's."),
                     key("prefix", text(), "The environment's folder, in place of a name."),
                     key("shell_init", resources::shells_shape(),
                         "Shells that get conda's start-up block.")}),
          "Python, and the environment that holds the stack."),
      key("tensorflow", component({key("build", text(), "conda's build string.")}), "TensorFlow."),
      key("packages", list(text([](const std::string& spec) { CondaSpec::parse(spec); })),
          "More packages for the environment."),
      key("jupyter",
          record({key("name", word("a kernel's name", "._-"), "Default: the environment's."),
                  key("display_name", text(), "Its name in menus.")}),
          "A Jupyter kernel for the environment."),
  });
  shape.definition = "stack";
  return shape;
}

Resolution resolve(const Value& stack, const std::string& recipe_name, const Path& folder,
                   const Facts& facts, const Catalog& catalog) {
  return Resolver(stack, recipe_name, folder, facts, catalog).resolve();
}

}  // namespace provision::stack
