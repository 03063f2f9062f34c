#pragma once

#include "stack/stack.hpp"

// What works with what, found by asking the resolver about each release of the catalog.
namespace provision::stack {

struct Question {
  std::map<std::string, std::string> ranges;  // By component.
  Strings cards;
};

enum class Fit { no, with_warning, yes };

// The releases of a component, or for "gpu" the compute capabilities, oldest first.
struct Span {
  std::string component;
  std::vector<std::pair<std::string, Fit>> releases;
};

struct Answer {
  Strings subjects;         // What was asked about, in words.
  std::vector<Span> spans;  // Of all that the question leaves open.
  Strings example;          // One whole stack: "python 3.10".
  Strings rules;            // Those of what was asked about, in that stack.
  Strings warnings;
  Strings sources;
};

// Throws an Error for a question whose parts clash, or that the catalog knows nothing of.
Answer survey(const Question& question, const Catalog& catalog);

}  // namespace provision::stack
