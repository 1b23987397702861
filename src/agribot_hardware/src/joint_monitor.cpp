#include "agribot_hardware/joint_monitor.hpp"

#include <stdexcept>

namespace agribot_hardware
{
namespace
{

constexpr double kMotionWindow = 0.4;  // s
constexpr double kAnyReading = 1e10;

}  // namespace

JointMonitor::JointMonitor(const Settings & settings)
: zero_(settings.number("reading.zero", -kAnyReading, kAnyReading)),
  scale_(settings.sign("reading.sign") / settings.number("reading.span", 1e-6, kAnyReading)),
  wrap_(settings.number("reading.wrap", 2.0, kAnyReading, 0.0)),
  min_reading_(settings.number("reading.min", -kAnyReading, kAnyReading, -kAnyReading)),
  max_reading_(settings.number("reading.max", min_reading_, kAnyReading, kAnyReading)),
  sensor_timeout_(settings.number("faults.sensor_timeout", 0.005, 2.0)),
  valve_timeout_(settings.number("faults.valve_timeout", 0.02, 5.0)),
  max_jump_(settings.number("faults.max_jump", 0.001, 7.0)),
  full_speed_(settings.number("full_speed", 0.01, 20.0)),
  clear_duty_(
    settings.number("faults.clear_duty", 0.01, settings.number("max_duty", 0.0, 1.0, 1.0))),
  motion_delay_(settings.number("faults.motion_delay", 0.0, 10.0)),
  min_motion_(settings.number("faults.min_motion", 1e-4, 1.0)),
  estimator_(settings)
{
}

Fault JointMonitor::update(const Heard & heard, double applied, double now)
{
  if (heard.reading_time > judged_time_)
  {
    judged_time_ = heard.reading_time;
    reading_fault_ = take_reading(heard.reading, heard.reading_time);
  }
  const Fault sensor = now - judged_time_ > sensor_timeout_ ? Fault::kSensorSilent : reading_fault_;
  if (sensor != Fault::kNone)
  {
    velocity_ = 0.0;
    reading_fault_ = sensor;
  }
  const Fault valve = now - heard.valve_time > valve_timeout_ ? Fault::kValveSilent : Fault::kNone;
  // Causes come before what follows from them.
  for (const Fault fault : {heard.fault, sensor, valve, check_motion(applied, now)})
  {
    if (fault != Fault::kNone)
    {
      return fault;
    }
  }
  return Fault::kNone;
}

Fault JointMonitor::take_reading(double reading, double time)
{
  if (!(reading >= min_reading_ && reading <= max_reading_))
  {
    return Fault::kSensorRange;
  }
  const double offset = reading - zero_;
  const double angle = scale_ * (wrap_ > 0.0 ? std::remainder(offset, wrap_) : offset);
  const double elapsed = time - good_time_;
  if (std::abs(angle - position_) > max_jump_ + 2.0 * full_speed_ * elapsed)
  {
    return Fault::kSensorJump;
  }
  if (reading_fault_ != Fault::kNone || std::isnan(position_))
  {
    estimator_.reset(angle);
  }
  velocity_ = estimator_.update(angle, elapsed);
  position_ = angle;
  good_time_ = time;
  return Fault::kNone;
}

Fault JointMonitor::check_motion(double applied, double now)
{
  const double direction = std::abs(applied) >= clear_duty_ ? std::copysign(1.0, applied) : 0.0;
  if (direction != direction_)
  {
    direction_ = direction;
    mark_time_ = now + motion_delay_;
    mark_ = position_;
  }
  if (direction == 0.0 || now <= mark_time_)
  {
    // Until then, the wheel may still run on from an earlier command.
    mark_ = position_;
    return Fault::kNone;
  }
  const double gain = direction * (position_ - mark_);
  if (gain >= min_motion_)
  {
    mark_ = position_;
    mark_time_ = now;
  }
  if (gain <= -min_motion_)
  {
    return Fault::kReversedMotion;
  }
  return now - mark_time_ >= kMotionWindow ? Fault::kSensorFrozen : Fault::kNone;
}

}  // namespace agribot_hardware
