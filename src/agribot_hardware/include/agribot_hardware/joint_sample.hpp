#pragma once

#include <cstddef>

namespace agribot_hardware
{

/// The order of the values that a joint gives in each cycle. Only a simulated joint knows the true
/// ones, and its recorded FMU variables follow them.
enum JointChannel : std::size_t
{
  kPosition,
  kVelocity,
  kDuty,
  kTruePosition,
  kTrueVelocity,
  kChannels
};

}  // namespace agribot_hardware
