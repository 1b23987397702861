#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agribot_fmi_system/actuator.hpp"
#include "agribot_fmi_system/potentiometer.hpp"
#include "agribot_fmi_system/tyre.hpp"
#include "agribot_hardware/command_guard.hpp"
#include "agribot_hardware/velocity_estimator.hpp"

namespace agribot_fmi_system
{

/// What differs from one run of a joint to the next.
struct Episode
{
  double position = 0.0;
  double scrub_torque = 0.0;
  std::uint32_t seed = 0;
  Parameters parameters;
};

/// Everything on one joint but its rigid body, which the rig or Gazebo moves: guard, FMU, tyre,
/// sensor and velocity estimator.
class SteeringAxis
{
public:
  /// A sample holds these, and then the recorded FMU variables.
  enum Channel
  {
    kPosition,
    kVelocity,
    kDuty,
    kTruePosition,
    kTrueVelocity,
    kChannels
  };

  /// The prepared folder that the "fmu" setting names supplies whatever is not set.
  explicit SteeringAxis(const Settings & settings);
  virtual ~SteeringAxis() = default;

  const Settings & settings() const { return settings_; }

  /// The configured episode, from this angle.
  Episode nominal(double position) const;
  virtual void reset(const Episode & episode);

  /// Ask for a duty until the next command. The guard looks at it again with each sample.
  void command(double duty)
  {
    command_ = duty;
    joint_.duty.store(guard_.apply(duty), std::memory_order_relaxed);
  }

  /// Close the valve. Unlike the rest, this may be called while another thread is in `drive`.
  void close() { command_ = joint_.duty = 0.0; }

  /// Whether the FMU moves a load of its own. The tyre and the body's inertia then play no part.
  bool holds_load() const { return actuator_.holds_load(); }

  /// The same for joints that share an FMU. Their host must step them in turn, from one thread.
  const FmuGroup & group() const { return actuator_.group(); }

  /// For a host that knows how the wheel rolls and what it carries.
  Tyre & tyre() { return tyre_; }

  /// This episode's inertia over the configured one.
  double inertia_ratio() const { return inertia_ratio_; }

  /// Advance FMU and tyre by one step, and give the net torque to apply during it or, if the FMU
  /// holds its load, the velocity.
  double drive(Duration step)
  {
    const double disturbance = actuator_.time() >= disturbance_start_ ? disturbance_ : 0.0;
    const double output = actuator_.step(step);
    return holds_load() ? output : output - tyre_.step(velocity(), seconds(step)) + disturbance;
  }

  /// Tell the axis where its body is.
  void move_to(double position, double velocity)
  {
    joint_.position = position;
    joint_.velocity = velocity;
  }
  double position() const { return joint_.position; }
  double velocity() const { return joint_.velocity; }

  /// Read the sensor, `period` seconds after the last time. Zero repeats the last reading.
  void sample(double period, double * channels)
  {
    sample_motion(period, channels);
    sample_recorded(channels + kChannels);
  }
  /// The two halves of a sample. The first does not call the FMU, which may have failed.
  void sample_motion(double period, double * channels);
  void sample_recorded(double * values) { actuator_.read_recorded(values); }
  std::size_t channel_count() const { return kChannels + recorded_names().size(); }
  const std::vector<std::string> & recorded_names() const { return actuator_.recorded_names(); }

protected:
  /// What `command`, `drive` and `move_to` change, beside the actuator. Sampling is not undone.
  struct Saved
  {
    Tyre tyre;
    double command, position, velocity;
  };
  Saved save()
  {
    actuator_.save();
    return {tyre_, command_, position(), velocity()};
  }
  void restore(const Saved & saved)
  {
    actuator_.restore();
    tyre_ = saved.tyre;
    command(saved.command);
    move_to(saved.position, saved.velocity);
  }

private:
  SteeringAxis(const Settings & settings, std::shared_ptr<const PreparedFmu> fmu);

  Settings settings_;
  agribot_hardware::CommandGuard guard_;
  JointState joint_;
  Actuator actuator_;
  Tyre tyre_;
  double inertia_ratio_ = 1.0, disturbance_ = 0.0;
  Duration disturbance_start_{0};
  double command_ = 0.0, reading_ = 0.0;
  agribot_hardware::VelocityEstimator estimator_;
  Potentiometer sensor_;
  const double configured_inertia_, configured_damping_;
};

}  // namespace agribot_fmi_system
