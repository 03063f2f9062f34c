#pragma once

#include "app/verification.hpp"

namespace provision::cli {

// Metrics writes the file of --prometheus, in node_exporter's text format. A command that ends with
// no result records that too, so that an older success does not stay in the file.
class Metrics {
 public:
  // Throws an Error unless the file can be written.
  explicit Metrics(const Options& options);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  void write(const std::string& recipe, const Plan& plan);
  void write(const std::string& recipe, const Verification& verification);

 private:
  using Labels = std::map<std::string, std::string>;

  void add(const std::string& name, const char* help, double value, Labels labels = {});
  void finish(bool completed);

  std::optional<std::string> m_file;
  std::string m_command;
  std::string m_recipe;
  std::map<std::string, std::string> m_families;
};

}  // namespace provision::cli
