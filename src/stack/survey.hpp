#pragma once

#include "stack/stack.hpp"

// A survey finds what works with what, by asking the resolver about each release of the catalog.
namespace provision::stack {

struct Question {
  std::map<std::string, std::string> ranges;  // The keys are components.
  Strings cards;
};

enum class Fit { no, with_warning, yes };

// A span lists the releases of a component, or for "gpu" the compute capabilities, oldest first.
struct Span {
  std::string component;
  std::vector<std::pair<std::string, Fit>> releases;
};

struct Answer {
  Strings subjects;         // They name what was asked about.
  std::vector<Span> spans;  // Each part that the question leaves open has one.
  Strings example;          // This is one whole stack, in items such as "python 3.10".
  Strings rules;            // The subjects have these rules in that stack.
  Strings warnings;
  Strings sources;
};

// Throws an Error for a question whose parts clash, or that the catalog knows nothing of.
Answer survey(const Question& question, const Catalog& catalog);

}  // namespace provision::stack
