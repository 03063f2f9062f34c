#pragma once

#include "app/workspace.hpp"

// A review presents a plan to a reviewer, in a ticket or a browser.
namespace provision::cli {

struct ReviewStep {
  size_t number = 0;
  std::string title;  // It starts with the verb.
  Strings marks;
  Strings risks;  // These say why the step deserves a closer look.
  Lines body;
  std::vector<size_t> follows;  // These are the numbers of the steps that it waits for.
};

// A Review's text has no secrets or control characters, but still needs escaping.
struct Review {
  std::string heading;
  std::vector<Strings> summary;  // Each row is a name and a value.
  std::vector<Strings> stack;    // Each row is a component, version, source and reason.
  Strings warnings;
  std::vector<ReviewStep> steps;
};

Review review_of(const Workspace& workspace, const Plan& plan,
                 const std::optional<Sha256>& saved_as);

std::string markdown_of(const Review& review);
// Returns a single page that has no script and loads nothing.
std::string html_of(const Review& review);

// The result suits both XML and HTML.
std::string escape_markup(std::string_view text);

}  // namespace provision::cli
