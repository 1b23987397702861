#pragma once

#include <cmath>

#include "agribot_hardware/fault.hpp"
#include "agribot_hardware/settings.hpp"
#include "agribot_hardware/velocity_estimator.hpp"

namespace agribot_hardware
{

/// The last that was heard from a joint's devices. Times are in seconds.
struct Heard
{
  double reading = NAN;
  double reading_time = -INFINITY, valve_time = -INFINITY;
  Fault fault = Fault::kNone;
};

/// Turns a joint's readings into its angle, and judges them against time and the applied duty.
class JointMonitor
{
public:
  explicit JointMonitor(const Settings & settings);

  /// Once in a cycle. Gives what is wrong now.
  Fault update(const Heard & heard, double applied, double now);

  /// The last angle that passed the checks. NaN before the first.
  double position() const { return position_; }
  double velocity() const { return velocity_; }
  double sensor_timeout() const { return sensor_timeout_; }

private:
  Fault take_reading(double reading, double time);
  Fault check_motion(double applied, double now);

  const double zero_, scale_, wrap_, min_reading_, max_reading_;
  const double sensor_timeout_, valve_timeout_, max_jump_, full_speed_;
  const double clear_duty_, motion_delay_, min_motion_;

  VelocityEstimator estimator_;
  double position_ = NAN, velocity_ = 0.0;
  double judged_time_ = -INFINITY, good_time_ = -INFINITY;
  Fault reading_fault_ = Fault::kNone;

  // The clear command that is on the valve: its sign, and where and when the wheel last gained.
  double direction_ = 0.0, mark_ = 0.0, mark_time_ = 0.0;
};

}  // namespace agribot_hardware
