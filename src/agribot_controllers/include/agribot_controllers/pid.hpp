#pragma once

namespace agribot_controllers
{

/// The keys of a PID file. docs/controllers.md gives the law.
struct PidGains
{
  double kp = 0.0;
  double ki = 0.0;
  double kd = 0.0;
  double derivative_filter = 0.0;
  double integral_limit = 1.0;
  double dead_band_positive = 0.0;
  double dead_band_negative = 0.0;
  double dead_band_ramp = 0.0;
  double tolerance = 0.0;
};

/// PID with anti-windup, a filtered derivative of the measurement and dead-band compensation.
class Pid
{
public:
  Pid(const PidGains & gains, double period) : gains_(gains), period_(period) {}

  void reset();

  /// The duty for one control period, in [-1, 1]. An input that is not finite gives NaN, which
  /// closes the valve, and leaves the state as it was.
  double update(double position, double velocity, double reference);

private:
  double compensated(double effort) const;

  PidGains gains_;
  double period_;
  double integral_ = 0.0;
  double velocity_ = 0.0;
  bool started_ = false;
};

}  // namespace agribot_controllers
