#include "agribot_controllers/steering_loop.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace agribot_controllers
{

SteeringLoop::SteeringLoop(std::size_t size, double control_rate, double update_rate)
: period_(1.0 / control_rate), cycle_(1.0 / update_rate), applied_(size), applied_sum_(size)
{
  const double cycles = update_rate / control_rate;
  if (!(control_rate > 0.0 && cycles > 0.5 && std::abs(cycles - std::round(cycles)) < 1e-6))
  {
    std::ostringstream message;
    message << "it runs at " << control_rate << " Hz, and the manager's " << update_rate
            << " Hz is no multiple of that. Set update_rate to one.";
    throw std::invalid_argument(message.str());
  }
  const std::vector<double> unknown(size, kUnknown);
  signals_ = {unknown, unknown, unknown, applied_};
}

void SteeringLoop::restart()
{
  std::fill(signals_.reference.begin(), signals_.reference.end(), kUnknown);
  needed_ = running_ = false;
}

void SteeringLoop::set_reference(std::size_t joint, double angle)
{
  signals_.reference.at(joint) = angle;
  needed_ = true;
}

void SteeringLoop::measure(std::size_t joint, double position, double velocity, double applied_duty)
{
  signals_.position.at(joint) = position;
  signals_.velocity[joint] = velocity;
  // Hardware that has applied nothing yet reports NaN.
  applied_[joint] = std::isfinite(applied_duty) ? applied_duty : 0.0;
}

SteeringLoop::Action SteeringLoop::advance(double time)
{
  const std::size_t size = applied_.size();
  measured_ = true;
  for (std::size_t i = 0; i < size; ++i)
  {
    if (!std::isfinite(signals_.position[i]) || !std::isfinite(signals_.velocity[i]))
    {
      measured_ = false;
      continue;
    }
    if (std::isnan(signals_.reference[i]))
    {
      signals_.reference[i] = signals_.position[i];
    }
    needed_ = needed_ || std::abs(signals_.reference[i] - signals_.position[i]) > kHoldTolerance;
  }
  if (!measured_ || !needed_)
  {
    running_ = false;
    return Action::kClose;
  }

  // After a gap of several periods, or a clock that was set back, the law's history is void.
  const bool starting = !running_ || std::abs(time - next_tick_) > 4.0 * period_;
  if (starting)
  {
    running_ = true;
    next_tick_ = time;
    samples_ = 0.0;
  }
  for (std::size_t i = 0; i < size; ++i)
  {
    applied_sum_[i] = (samples_ > 0.0 ? applied_sum_[i] : 0.0) + applied_[i];
  }
  samples_ += 1.0;
  if (time < next_tick_ - cycle_ / 2.0)
  {
    return Action::kKeep;
  }

  for (std::size_t i = 0; i < size; ++i)
  {
    signals_.applied_duty_cycle[i] = applied_sum_[i] / samples_;
  }
  samples_ = 0.0;
  // Ticks stay on their grid through jitter, but missed ones are not made up for.
  next_tick_ = (time - next_tick_ > period_ / 2.0 ? time : next_tick_) + period_;
  return starting ? Action::kStart : Action::kStep;
}

}  // namespace agribot_controllers
