#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <rclcpp/message_info.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

#include "agribot_controllers/transit_estimator.hpp"
#include "plugins/shared_reference.hpp"

namespace agribot_controllers
{

struct Delivery
{
  Instant sent{};
  double held_up = 0.0;  ///< s in queues
};

/// Of a message that has just come, by the middleware's stamps, which every message has.
inline Delivery delivery_of(const rclcpp::MessageInfo & info, TransitEstimator & transit)
{
  using std::chrono::nanoseconds;
  using Seconds = std::chrono::duration<double>;
  const auto & stamps = info.get_rmw_message_info();
  const nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  // A middleware that lacks a stamp leaves it zero.
  const auto received = stamps.received_timestamp ? nanoseconds(stamps.received_timestamp) : now;
  const auto sent = stamps.source_timestamp ? nanoseconds(stamps.source_timestamp) : received;
  const Seconds under_way{transit.update(Seconds(received).count(), Seconds(sent).count())};
  const nanoseconds waited = std::max(now - received, nanoseconds(0));
  return {
    std::chrono::steady_clock::now() - waited - std::chrono::duration_cast<nanoseconds>(under_way),
    Seconds(waited).count() + transit.held_up()};
}

/// Carries the newest values for each joint from a subscription into the control loop. Messages
/// may name different joints, so keeping only the last message would lose some. What was sent
/// before the last arming never gets through.
class JointInbox
{
public:
  struct Entry
  {
    std::size_t joint = 0;
    double angle = kUnknown;
    double duty = kUnknown;
    Delivery delivery{};
    Instant arrival{};
  };

  explicit JointInbox(std::size_t joints) : entries_(joints) {}

  /// In each cycle, before `take`.
  void set_armed(bool armed)
  {
    if (!armed)
    {
      last_disarmed_ = std::chrono::steady_clock::now();
    }
    armed_ = armed;
  }

  /// Throws std::invalid_argument for a message that an arming has overtaken.
  void put(const std::vector<Entry> & entries, const Delivery & delivery)
  {
    if (armed_ && delivery.sent < last_disarmed_.load())
    {
      throw std::invalid_argument(
        "it was sent before the steering was armed, or its sender's clock is behind");
    }
    const Instant now = std::chrono::steady_clock::now();
    const std::lock_guard lock(mutex_);
    for (const Entry & entry : entries)
    {
      entries_[entry.joint] = entry;
      entries_[entry.joint].delivery = delivery;
      entries_[entry.joint].arrival = now;
    }
  }

  /// Passes each entry to `use` once. It never waits: what it misses comes in the next cycle.
  template <typename Use>
  void take(Use && use)
  {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock.owns_lock())
    {
      return;
    }
    for (Entry & entry : entries_)
    {
      const Entry taken = std::exchange(entry, {});
      if (taken.arrival != Instant{} && taken.delivery.sent >= last_disarmed_.load())
      {
        use(taken);
      }
    }
  }

private:
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::atomic<bool> armed_{false};
  std::atomic<Instant> last_disarmed_{Instant::min()};
};

}  // namespace agribot_controllers
