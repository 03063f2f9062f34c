// A JSON document that provision wrote, or a command line with an argument on each line.

#include "cli/documents.hpp"

#include <nlohmann/json.hpp>

#include "app/resume.hpp"
#include "cli/options.hpp"
#include "engine/plan/plan_file.hpp"
#include "fetch/archive_index.hpp"
#include "fuzz/support/target.hpp"
#include "image/checklist.hpp"
#include "lock/bundle.hpp"
#include "lock/lock_file.hpp"
#include "util/limits.hpp"

namespace provision::fuzz {
namespace {

// A plan's hash would stop every change before its fields are read.
std::string with_right_hash(std::string_view text) {
  auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) {
    return std::string(text);
  }
  json.erase("sha256");
  json["sha256"] = Sha256::of(json.dump()).hex();
  return json.dump();
}

// What `read` makes of `text` can be written, and then comes back the same.
template <typename Read, typename Write>
void check_format(std::string_view text, const Read& read, const Write& write, const char* law) {
  if (const auto value = parsed([&] { return read(std::string(text)); })) {
    const std::string written = write(*value);
    require(write(read(written)) == written, law);
  }
}

SavedPlan read_plan(const std::string& text) {
  return read_plan_file("plan", text).plan;
}

Facts read_facts(const std::string& text) {
  return cli::read_facts_document("facts", text);
}

ArchiveIndex read_index(const std::string& text) {
  auto index = fetch::parse_index(text);
  if (!index) {
    throw Error("it is no index");
  }
  return *index;
}

void fuzz_documents(std::string_view input) {
  // These flags would have files of this machine opened.
  if (input.starts_with("provision\n") && !contains(input, "--catalog") &&
      !contains(input, "--set-file")) {
    take_line(input);
    accepts([&] { cli::parse_options(split_lines(input), "0"); });
    return;
  }
  check_format(is_plan_file(input) ? with_right_hash(input) : input, read_plan, write_plan_file,
               "a plan reads back");
  check_format(
      image::is_checklist(input) ? with_right_hash(input) : input,
      [](const std::string& text) { return image::read_checklist("checklist", text); },
      image::write_checklist, "a checklist reads back");
  if (contains(input, "provision-bundle") && is_shallow_json(input)) {
    accepts([&] { lock::read_manifest("bundle", with_right_hash(input)); });
  }
  if (const auto locks = parsed([&] { return lock::read_lock_file("lock", input); })) {
    lock::write_lock_file(*locks);
  }
  check_format(input, read_facts, cli::facts_document, "facts read back");
  check_format(input, read_index, fetch::serialize_index, "an index reads back");
  check_format(input, parse_resumption, record_of, "a run to resume reads back");
}

const Registration k_documents("documents", fuzz_documents);

}  // namespace
}  // namespace provision::fuzz
