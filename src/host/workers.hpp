#pragma once

#include <functional>
#include <vector>

// Workers are threads that take turns: one runs at a time, and gives way only where it waits. So
// they may share any data, and yet the programs that they start work side by side.
namespace provision::host {

// The first worker runs on this thread. None may throw.
void run_workers(const std::vector<std::function<void()>>& workers);

// Lets the other workers run until `condition` holds.
void give_way_until(const std::function<bool()>& condition);

// The other workers run while this object lives. Meanwhile this worker must touch nothing shared.
class GivingWay {
 public:
  GivingWay();
  ~GivingWay();
  GivingWay(const GivingWay&) = delete;
  GivingWay& operator=(const GivingWay&) = delete;
};

}  // namespace provision::host
