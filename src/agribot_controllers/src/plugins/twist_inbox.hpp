#pragma once

#include <algorithm>
#include <cmath>
#include <geometry_msgs/msg/twist_stamped.hpp>
#include <limits>
#include <optional>
#include <rclcpp/time.hpp>
#include <realtime_tools/realtime_thread_safe_box.hpp>

#include "agribot_controllers/wheel.hpp"
#include "plugins/shared_reference.hpp"

namespace agribot_controllers
{

/// Carries the newest cmd_vel into the control loop, and keeps its age there.
///
/// A stamp can make a command older than its arrival, but never younger. So one from another clock,
/// such as a keyboard's wall time in a simulation, still goes stale.
class TwistInbox
{
public:
  /// s. How long ago a message was stamped; zero for no stamp, or for one that lies ahead.
  static double age_of(const builtin_interfaces::msg::Time & stamp, const rclcpp::Time & now)
  {
    const double sent = stamp.sec + 1e-9 * stamp.nanosec;
    return sent == 0.0 ? 0.0 : std::max(0.0, now.seconds() - sent);
  }

  /// Not for the control loop.
  void put(const geometry_msgs::msg::Twist & twist, double age)
  {
    box_.set(
      Entry{
        {twist.linear.x, twist.linear.y, twist.angular.z}, age, std::chrono::steady_clock::now()});
  }

  /// Drops whatever has arrived so far.
  void restart() { held_ = {{}, kNever, std::chrono::steady_clock::now()}; }

  /// Once in each cycle. It never waits: what it misses comes in the next one.
  void advance(double period)
  {
    // A clock that is set back must not make a command last longer.
    held_.age += std::abs(period);
    if (const auto entry = box_.try_get(); entry && entry->arrival > held_.arrival)
    {
      held_ = *entry;
    }
  }

  const Twist & twist() const { return held_.twist; }
  double age() const { return held_.age; }

private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  struct Entry
  {
    Twist twist;
    double age;
    Instant arrival;
  };

  Entry held_{{}, kNever, {}};
  realtime_tools::RealtimeThreadSafeBox<Entry> box_{held_};
};

}  // namespace agribot_controllers
