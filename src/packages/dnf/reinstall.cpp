#include "packages/dnf/reinstall.hpp"

#include <fmt/core.h>

#include "packages/dnf/order.hpp"

namespace provision {
namespace {

RpmOrder reinstall_order(const PackageTransaction& transaction, const RpmDatabase& installed) {
  RpmOrder order;
  for (const auto& request : transaction.requests) {
    for (const auto& build : installed.builds_of(request.name)) {
      if (build.version == request.version) {
        order.reinstall.push_back(request.file ? rpm_file_target(request) : build.spec());
      }
    }
  }
  return order;
}

}  // namespace

Strings rpm_reinstall_command(const PackageTransaction& transaction, const RpmDatabase& installed,
                              const RpmTool& tool) {
  return reinstall_order(transaction, installed).command(tool, RpmRun::real);
}

PackageAnswer solve_rpm_reinstall(const PackageTransaction& transaction,
                                  const RpmDatabase& installed, const host::FileView& files,
                                  const Services& services) {
  bool has_all_files = true;
  for (const auto& request : transaction.requests) {
    if (request.file) {
      services.tools.put_copy(services.machine.self, rpm_file_name(request),
                              services.obtain(*request.file));
    }
    has_all_files = has_all_files && request.file;
  }
  if (has_all_files) {
    set_up_rpm_for_files(transaction.options, installed.locks(), files, services);
  } else {
    set_up_rpm(transaction.options, installed.locks(), files, services);
  }
  const RpmOrder order = reinstall_order(transaction, installed);
  CommandResult result = order.try_out(services);
  // dnf and yum skip what they cannot get, if there is anything else to do.
  for (const auto& line : split_lines(result.out + "\n" + result.err)) {
    for (const auto& request : transaction.requests) {
      const std::string name = request.name.substr(0, request.name.find(':'));
      if (line.starts_with("Installed package ") && contains(line, name + "-" + request.version) &&
          contains(line, "not available")) {
        throw not_offered_again(request.name, request.version);
      }
    }
  }
  const RpmTool tool = rpm_tool(services.machine.facts);
  if (!is_solved(result)) {
    result.exit_code = std::max(result.exit_code, 1);
    throw failure_of(fmt::format("{0} cannot install the damaged packages again: {0}", tool.name),
                     result,
                     "ask for versions that are offered, or add a repository that has these");
  }
  return {parse_table(result.out).sizes, order.command(tool, RpmRun::real)};
}

}  // namespace provision
