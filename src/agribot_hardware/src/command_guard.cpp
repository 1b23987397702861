#include "agribot_hardware/command_guard.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace agribot_hardware
{
namespace
{

constexpr double kNoticeableMove = 0.005;  // rad, well above a sensor's noise

}  // namespace

CommandGuard::CommandGuard(const Settings & settings)
: max_duty_(settings.number("max_duty", 0.0, 1.0, 1.0)),
  stops_{
    {{1.0, settings.number("max_angle", -1e3, 1e3, INFINITY)},
     {-1.0, -settings.number("min_angle", -1e3, 1e3, -INFINITY)}}}
{
  if (-stops_[1].limit >= stops_[0].limit)
  {
    throw std::invalid_argument("min_angle must be below max_angle.");
  }
  if (has_stops())
  {
    dead_band_ = settings.number("dead_band", 0.0, 0.9);
    saturation_ = settings.number("saturation", dead_band_ + 1e-6, 1.0);
    full_speed_ = settings.number("full_speed", 0.01, 20.0);
    coast_time_ = settings.number("coast_time", 0.001, 5.0);
  }
}

bool CommandGuard::has_stops() const
{
  return std::isfinite(stops_[0].limit) || std::isfinite(stops_[1].limit);
}

void CommandGuard::reset(double position)
{
  asked_ = {};
  bin_age_ = 0.0;
  for (auto & stop : stops_)
  {
    stop.closed_for = 0.0;
    stop.closed_at = NAN;
    stop.reached = false;
  }
  observe(position, 0.0, 0.0, 0.0);
}

void CommandGuard::observe(double position, double velocity, double applied, double period)
{
  if (!has_stops())
  {
    return;
  }
  period = period > 0.0 ? std::min(period, coast_time_) : 0.0;
  remember(applied, period);
  for (std::size_t end = 0; end < stops_.size(); ++end)
  {
    SoftStop & stop = stops_[end];
    // Speed alone would miss a start from rest: the valve's delay hides what is on its way.
    const double asked = std::accumulate(asked_[end].begin(), asked_[end].end(), 0.0);
    const double coast = std::max(asked, stop.sign * velocity * coast_time_);
    const bool room = stop.sign * position + coast < stop.limit;  // none at an unknown angle
    stop.closed_for = std::max(0.0, stop.closed_for - period);
    if (!room && !stop.reached)
    {
      // Opening again as soon as the wheel slows would make the valve chatter.
      stop.closed_for = coast_time_;
      stop.closed_at = position;
    }
    if (stop.sign * applied < 0.0 || std::abs(position - stop.closed_at) > kNoticeableMove)
    {
      stop.closed_at = NAN;
    }
    // Where the last opening showed no effect, more would only wear the valve or, with a frozen
    // sensor, inch the wheel into its hard stop in pulses too short for any fault check.
    const bool unmoved = !std::isnan(stop.closed_at);
    stop.reached = std::isfinite(stop.limit) && (!room || stop.closed_for > 0.0 || unmoved);
  }
}

void CommandGuard::remember(double duty, double period)
{
  const double opening = (std::abs(duty) - dead_band_) / (saturation_ - dead_band_);
  const double speed = opening > 0.0 ? full_speed_ * std::min(opening, 1.0) : 0.0;
  const double width = coast_time_ / (kBins - 1);
  while (period > 0.0)
  {
    const double rest = width - bin_age_;
    const double part = std::min(period, rest);
    asked_[duty > 0.0 ? 0 : 1][bin_] += speed * part;
    bin_age_ += part;
    if (period >= rest)
    {
      bin_ = (bin_ + 1) % kBins;
      asked_[0][bin_] = asked_[1][bin_] = bin_age_ = 0.0;
    }
    period -= part;
  }
}

double CommandGuard::apply(double command) const
{
  if (!std::isfinite(command) || stops_[command > 0.0 ? 0 : 1].reached)
  {
    return 0.0;
  }
  return std::clamp(command, -max_duty_, max_duty_);
}

}  // namespace agribot_hardware
