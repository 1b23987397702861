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
    offset_ = received - steady_since_ >= kSteadyTime ? gap : std::min(offset_, gap);
    return std::max(gap - offset_, std::clamp(gap, 0.0, kAlwaysTransit));
  }

private:
  static constexpr double kJitter = 0.1, kSteadyTime = 2.0;  // s

  double offset_ = 0.0;
  double steady_gap_ = std::numeric_limits<double>::quiet_NaN(), steady_since_ = 0.0;
};

}  // namespace agribot_controllers
