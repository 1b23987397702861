#pragma once

#include <chrono>
#include <map>
#include <sstream>
#include <string>

#include "agribot_fmi_system/prepared_fmu.hpp"

namespace agribot_fmi_system
{

using Duration = std::chrono::nanoseconds;

inline double seconds(Duration duration) { return 1e-9 * static_cast<double>(duration.count()); }

/// Values for one episode, in SI: the FMU's parameters, and the host's own below.
using Parameters = std::map<std::string, double>;

/// A parameter of what stands around the FMU.
struct HostParameter
{
  const char * name;
  const char * setting;  // holds the value for episodes that give none
  double low, high;

  double configured(const Settings & settings, double fallback) const
  {
    return settings.number(setting, low, high, fallback);
  }

  double in(const Parameters & parameters, double fallback) const
  {
    const auto found = parameters.find(name);
    if (found == parameters.end())
    {
      return fallback;
    }
    if (!(found->second >= low && found->second <= high))
    {
      std::ostringstream message;
      message << name << " is " << found->second << ". It must be from " << low << " to " << high
              << ".";
      throw FmuError(message.str());
    }
    return found->second;
  }
};

inline constexpr HostParameter kCommandDelay{"command.delay", "command.delay", 0.0, 2.0};
inline constexpr HostParameter kCommandDeadBand{
  "command.dead_band", "command.dead_band", -0.9, 0.9};
inline constexpr HostParameter kCommandGain{"command.gain", "command.gain", -1e4, 1e4};
inline constexpr HostParameter kLoadInertia{"load.inertia", "inertia", 1e-9, 1e9};
inline constexpr HostParameter kLoadDamping{"load.damping", "damping", 0.0, 1e6};
inline constexpr HostParameter kLoadScrub{"load.scrub_torque", "scrub_torque", 0.0, 1e7};
// A torque from outside, and when it begins, in seconds after the reset. Only an episode has them.
inline constexpr HostParameter kDisturbance{"load.disturbance", nullptr, -1e7, 1e7};
inline constexpr HostParameter kDisturbanceStart{"load.disturbance_start", nullptr, 0.0, 1e9};

inline bool is_host_parameter(const std::string & name)
{
  for (const auto & own :
       {kCommandDelay, kCommandDeadBand, kCommandGain, kLoadInertia, kLoadDamping, kLoadScrub,
        kDisturbance, kDisturbanceStart})
  {
    if (name == own.name)
    {
      return true;
    }
  }
  return false;
}

}  // namespace agribot_fmi_system
