#pragma once

#include "app/workspace.hpp"

// A plan for a reviewer, in a ticket or a browser.
namespace provision::cli {

struct ReviewStep {
  size_t number = 0;
  std::string title;  // With its verb.
  Strings marks;
  Strings risks;  // Why it deserves a closer look.
  Lines body;
  std::vector<size_t> follows;  // The numbers of the steps that it waits for.
};

// Its text is free of secrets and control characters, and still needs escaping.
struct Review {
  std::string heading;
  std::vector<Strings> summary;  // Rows of a name and a value.
  std::vector<Strings> stack;    // Rows of component, version, source and reason.
  Strings warnings;
  std::vector<ReviewStep> steps;
};

Review review_of(const Workspace& workspace, const Plan& plan,
                 const std::optional<Sha256>& saved_as);

std::string markdown_of(const Review& review);
// One page with no script, which loads nothing.
std::string html_of(const Review& review);

// For XML and HTML alike.
std::string escape_markup(std::string_view text);

}  // namespace provision::cli
