#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "agribot_hardware/valve_driver.hpp"
#include "agribot_hardware/wakeup.hpp"

namespace agribot_hardware
{

/// The steady clock, in seconds.
double steady_now();

/// Does a driver's I/O, on one thread for reading and one for writing. Closes the valves as it
/// ends.
class ValveThreads
{
public:
  ValveThreads(ValveDriver & driver, double update_rate);
  ~ValveThreads();

  /// Wait until every joint has been heard from, or throw std::invalid_argument.
  void await_devices() const;

  /// Put the driver's newest duty on the wire now.
  void flush() { news_.notify(); }

private:
  ValveDriver & driver_;
  std::atomic<bool> running_{true};
  Wakeup news_;
  std::thread reader_, writer_;
};

}  // namespace agribot_hardware
