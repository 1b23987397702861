#include "agribot_hardware/velocity_estimator.hpp"

#include <cmath>

namespace agribot_hardware
{

VelocityEstimator::VelocityEstimator(const Settings & settings)
: time_constant_(settings.number("velocity_time_constant", 0.0, 1.0, 0.0))
{
}

void VelocityEstimator::reset(double position)
{
  position_ = position;
  velocity_ = 0.0;
}

double VelocityEstimator::update(double position, double period)
{
  if (period > 0.0 && std::isfinite(position))
  {
    // The exact discrete filter, so the lag is the same at any rate.
    const double gain = time_constant_ > 0.0 ? 1.0 - std::exp(-period / time_constant_) : 1.0;
    velocity_ += gain * ((position - position_) / period - velocity_);
    position_ = position;
  }
  return velocity_;
}

}  // namespace agribot_hardware
