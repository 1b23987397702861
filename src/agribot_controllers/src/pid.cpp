#include "agribot_controllers/pid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace agribot_controllers
{

void Pid::reset()
{
  integral_ = 0.0;
  started_ = false;
}

double Pid::update(double position, double velocity, double reference)
{
  if (!std::isfinite(reference - position) || !std::isfinite(velocity - velocity_))
  {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const double difference = reference - position;
  const double error = difference - std::clamp(difference, -gains_.tolerance, gains_.tolerance);

  // The filter starts at the present velocity, so taking over in motion gives no kick.
  const double share = started_ ? period_ / (period_ + gains_.derivative_filter) : 1.0;
  velocity_ += share * (velocity - velocity_);
  started_ = true;

  const double direct = gains_.kp * error - gains_.kd * velocity_;
  const double integral = std::clamp(
    integral_ + gains_.ki * error * period_, -gains_.integral_limit, gains_.integral_limit);
  // Anti-windup: the integral does not grow into a saturated output.
  const double wanted = compensated(direct + integral);
  if (std::abs(wanted) <= 1.0 || wanted * error < 0.0)
  {
    integral_ = integral;
  }
  return std::clamp(compensated(direct + integral_), -1.0, 1.0);
}

double Pid::compensated(double effort) const
{
  // The offset rises over a ramp. A jump would throw the spool from side to side on noise.
  const double size = std::abs(effort);
  const double share = size > gains_.dead_band_ramp ? 1.0
                       : size > 0.0                 ? size / gains_.dead_band_ramp
                                                    : 0.0;
  return effort + share * (effort > 0.0 ? gains_.dead_band_positive : -gains_.dead_band_negative);
}

}  // namespace agribot_controllers
