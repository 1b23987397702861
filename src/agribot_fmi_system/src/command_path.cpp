#include "agribot_fmi_system/command_path.hpp"

#include <algorithm>
#include <cmath>

namespace agribot_fmi_system
{

CommandPath::CommandPath(const Settings & settings)
: configured_{
    kCommandDelay.configured(settings, 0.0), kCommandDeadBand.configured(settings, 0.0),
    kCommandGain.configured(settings, 1.0)},
  now_(configured_),
  usual_step_(settings.number("step", 1e-6, 0.1, 1e-3))
{
}

void CommandPath::reset(const Parameters & parameters)
{
  now_ = {
    kCommandDelay.in(parameters, configured_.delay),
    kCommandDeadBand.in(parameters, configured_.dead_band),
    kCommandGain.in(parameters, configured_.gain)};
  neutral_ = now_.delay == 0.0 && now_.dead_band == 0.0 && now_.gain == 1.0;
  newest_ = arrived_ = 0.0;
  first_ = queued_ = 0;
  ring_.resize(static_cast<std::size_t>(now_.delay / usual_step_) + 3);
}

double CommandPath::shaped(double duty) const
{
  // Full duty stays full. A negative dead band takes some of the FMU's own away.
  const double open = std::max(std::abs(duty) - now_.dead_band, 0.0) / (1.0 - now_.dead_band);
  return duty == 0.0 ? 0.0 : now_.gain * std::copysign(open, duty);
}

double CommandPath::delayed(double value, double start, double step)
{
  if (value != newest_)
  {
    if (queued_ == ring_.size())  // only in a Gazebo world whose step is not the configured one
    {
      std::rotate(ring_.begin(), ring_.begin() + static_cast<std::ptrdiff_t>(first_), ring_.end());
      first_ = 0;
      ring_.resize(2 * queued_);
    }
    ring_[(first_ + queued_++) % ring_.size()] = {start + now_.delay, value};
    newest_ = value;
  }
  // The mean over the step, so that the response is smooth in the delay and a fit can follow it.
  double mean = arrived_;
  while (queued_ && ring_[first_].due < start + step)
  {
    const Change next = ring_[first_];
    mean += (next.value - arrived_) * (1.0 - std::max(next.due - start, 0.0) / step);
    arrived_ = next.value;
    first_ = (first_ + 1) % ring_.size();
    --queued_;
  }
  return mean;
}

}  // namespace agribot_fmi_system
