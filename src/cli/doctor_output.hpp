#pragma once

#include "cli/console.hpp"
#include "doctor/machine/anonymous.hpp"
#include "doctor/machine/examine.hpp"

namespace provision::cli {

// What doctor has to say, in either form.
struct DoctorResult {
  doctor::Examination examination;
  bool of_log = false;
  std::optional<std::string> version;  // provision's. Set for --report, which adds the inventories.
  // For --fix: the ids that are gone, and the document of its plan or its run.
  std::optional<Strings> fixed;
  std::string run;
};

Lines doctor_text(const DoctorResult& result, const std::string& fixing_command);
std::string doctor_json(const DoctorResult& result);

void anonymise(doctor::Examination& examination, doctor::Anonymiser anonymiser);

}  // namespace provision::cli
