#pragma once

#include "agribot_hardware/settings.hpp"

namespace agribot_hardware
{

/// Velocity from angle readings: their difference through a first-order low-pass filter.
class VelocityEstimator
{
public:
  explicit VelocityEstimator(const Settings & settings);

  /// Start again at rest.
  void reset(double position);

  /// Take a reading made `period` seconds after the last. One that is not finite is ignored.
  double update(double position, double period);

private:
  double time_constant_;
  double position_ = 0.0;
  double velocity_ = 0.0;
};

}  // namespace agribot_hardware
