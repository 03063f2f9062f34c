#pragma once

#include "engine/run/job.hpp"

// Each of these looks before it acts, since an open step may find something that its plan did not.
namespace provision {

void perform(const WriteFile& write, const Job& job);
void perform(const MakeFolder& folder, const Job& job);
void perform(const MakeLink& link, const Job& job);
void perform(const SetAttributes& attributes, const Job& job);
void perform(const RemovePath& removal, const Job& job);
void perform(const Unpack& unpack, const Job& job);
void perform(const RecordArchive& record, const Job& job);

// Runs a write's validator, if it has one, on the content that it would put in place.
void validate(const WriteFile& write, const Job& job);

}  // namespace provision
