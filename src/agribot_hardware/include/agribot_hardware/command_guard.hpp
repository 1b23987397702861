#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "agribot_hardware/settings.hpp"

namespace agribot_hardware
{

/// The last word on a valve command, on the real valve and in simulation.
///
/// It limits the duty, and closes the valve ahead of `min_angle` and `max_angle`, where they are
/// set. Duty that leads away from a limit always passes, so a wheel can back out.
class CommandGuard
{
public:
  explicit CommandGuard(const Settings & settings);

  /// Start again at rest, with the valve closed.
  void reset(double position);

  /// Take a measurement, after `applied` duty has been on the valve for `period` seconds.
  void observe(double position, double velocity, double applied, double period);

  /// The duty to apply. A command that is not finite closes the valve.
  double apply(double command) const;

private:
  /// One end of the travel, in coordinates that grow toward it.
  struct SoftStop
  {
    double sign, limit;
    double closed_for = 0.0;  // s until the wheel has come to rest
    double closed_at = NAN;   // the angle at closing; NaN once the wheel has left it
    bool reached = false;
  };
  static constexpr std::size_t kBins = 32;

  bool has_stops() const;

  /// Remember the travel that `duty` has asked for, and forget what is older than the coast time.
  void remember(double duty, double period);

  double max_duty_;
  // Only with a soft stop.
  double dead_band_ = 0.0, saturation_ = 1.0, full_speed_ = 0.0, coast_time_ = 0.0;
  std::array<SoftStop, 2> stops_;  // upper, lower
  std::array<std::array<double, kBins>, 2> asked_{};
  std::size_t bin_ = 0;
  double bin_age_ = 0.0;
};

}  // namespace agribot_hardware
