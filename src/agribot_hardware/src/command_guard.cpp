#include "agribot_hardware/command_guard.hpp"

#include <algorithm>
#include <cmath>

namespace agribot_hardware
{

CommandGuard::CommandGuard(const Settings & settings)
: max_duty_(settings.number("max_duty", 0.0, 1.0, 1.0))
{
}

double CommandGuard::apply(double command) const
{
  return std::isfinite(command) ? std::clamp(command, -max_duty_, max_duty_) : 0.0;
}

}  // namespace agribot_hardware
