#pragma once

#include "agribot_hardware/settings.hpp"

namespace agribot_hardware
{

/// The last word on a valve command, on the real valve and in simulation.
class CommandGuard
{
public:
  explicit CommandGuard(const Settings & settings);

  /// The duty to apply. A command that is not finite closes the valve.
  double apply(double command) const;

private:
  double max_duty_;
};

}  // namespace agribot_hardware
