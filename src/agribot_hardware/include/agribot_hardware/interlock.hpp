#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "agribot_hardware/fault.hpp"

namespace agribot_hardware
{

/// Whether the valves may open. An e-stop, or a fault of any joint, closes them all until a reset.
///
/// Any thread may call it. Only `explain`, `message` and `reset` lock or allocate.
class Interlock
{
public:
  explicit Interlock(std::vector<std::string> joints);

  const std::vector<std::string> & joints() const { return joints_; }

  void estop() { estopped_ = true; }
  void disarm() { disarmed_ = true; }

  /// Say what is wrong with a joint now, or kNone. The first fault is kept.
  void report(std::size_t joint, Fault present);

  /// Add what the device said, to show with that fault.
  void explain(std::size_t joint, Fault fault, const std::string & detail);

  /// Clear everything and arm. While a fault's cause lasts, change nothing and return why.
  std::string reset();

  bool permits_motion() const;
  bool estopped() const { return estopped_; }
  bool disarmed() const { return disarmed_; }
  Fault latched(std::size_t joint) const { return latched_[joint]; }

  /// The fault's code, its meaning and its detail.
  std::string message(std::size_t joint, Fault fault) const;

private:
  const std::vector<std::string> joints_;
  std::atomic<bool> estopped_{false}, disarmed_{false};
  std::vector<std::atomic<Fault>> present_, latched_;

  mutable std::mutex details_mutex_;
  std::map<std::pair<std::size_t, Fault>, std::string> details_;
};

}  // namespace agribot_hardware
