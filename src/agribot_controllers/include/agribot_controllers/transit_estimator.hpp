#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace agribot_controllers
{

/// How long each message of a topic was under way, from stamps of two clocks that may differ.
///
/// The gap between the stamps is the transit plus the clocks' offset. The offset is taken to be
/// zero, or the least gap so far. It rises only to a gap that has been steady for a while, which
/// messages that come out of a queue never have.
class TransitEstimator
{
public:
  /// s. So much of a gap always counts as transit, however steady it is.
  static constexpr double kAlwaysTransit = 2.0;

  /// In seconds, of the receiver's clock and of the sender's.
  double update(double received, double sent)
  {
    const double gap = received - sent;
    if (!(std::abs(gap - steady_gap_) <= kJitter) || received < steady_since_)
    {
      steady_gap_ = gap;
      steady_since_ = received;
    }
    const bool steady = received - steady_since_ >= kSteadyTime;
    offset_ = steady ? gap : std::min(offset_, gap);
    usual_gap_ = steady ? gap : std::min(usual_gap_, gap);
    held_up_ = gap - usual_gap_;
    return std::max(gap - offset_, std::clamp(gap, 0.0, kAlwaysTransit));
  }

  /// s by which the last message took longer than is usual. No offset of the clocks adds to it.
  double held_up() const { return held_up_; }

private:
  static constexpr double kJitter = 0.1, kSteadyTime = 2.0;  // s

  double offset_ = 0.0, usual_gap_ = std::numeric_limits<double>::infinity(), held_up_ = 0.0;
  double steady_gap_ = std::numeric_limits<double>::quiet_NaN(), steady_since_ = 0.0;
};

}  // namespace agribot_controllers
