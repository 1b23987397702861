#pragma once

#include <cstdint>

namespace agribot_hardware
{

/// What closes the valves until a reset. docs/hardware.md has the table.
enum class Fault : std::uint8_t
{
  kNone,
  kSensorRange,
  kSensorSilent,
  kSensorJump,
  kSensorFault,
  kSensorFrozen,
  kReversedMotion,
  kValveFault,
  kValveSilent,
  kBusLost,
  kOutputFailed,
  kFmuFailed,
};

struct FaultText
{
  const char * code;
  const char * meaning;
};

FaultText describe(Fault fault);

}  // namespace agribot_hardware
