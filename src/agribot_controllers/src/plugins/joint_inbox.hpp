#pragma once

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "plugins/shared_reference.hpp"

namespace agribot_controllers
{

/// Carries the newest values for each joint from a subscription into the control loop. Messages
/// may name different joints, so keeping only the last message would lose some.
class JointInbox
{
public:
  struct Entry
  {
    std::size_t joint = 0;
    double angle = kUnknown;
    double duty = kUnknown;
    Instant arrival{};
  };

  explicit JointInbox(std::vector<std::string> joints)
  : joints_(std::move(joints)), entries_(joints_.size())
  {
  }

  /// For each of our joints in a message: its index here, and in the message. Throws
  /// std::invalid_argument for a message that cannot be meant as it stands.
  std::vector<std::pair<std::size_t, std::size_t>> match(
    const std::vector<std::string> & names, std::size_t values, const std::string & field) const
  {
    if (names.size() != values)
    {
      throw std::invalid_argument("it needs one " + field + " for each name");
    }
    std::vector<std::pair<std::size_t, std::size_t>> found;
    std::string known;
    for (std::size_t joint = 0; joint < joints_.size(); ++joint)
    {
      known += (joint ? ", " : "") + joints_[joint];
      const auto place = std::find(names.begin(), names.end(), joints_[joint]);
      if (place == names.end())
      {
        continue;
      }
      if (std::find(place + 1, names.end(), *place) != names.end())
      {
        throw std::invalid_argument("it names " + *place + " twice");
      }
      found.emplace_back(joint, static_cast<std::size_t>(place - names.begin()));
    }
    if (found.empty())
    {
      throw std::invalid_argument("it names none of " + known);
    }
    return found;
  }

  void put(const std::vector<Entry> & entries)
  {
    const Instant now = std::chrono::steady_clock::now();
    const std::lock_guard lock(mutex_);
    for (const Entry & entry : entries)
    {
      entries_[entry.joint] = entry;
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
      if (entry.arrival != Instant{})
      {
        use(std::exchange(entry, {}));
      }
    }
  }

private:
  const std::vector<std::string> joints_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace agribot_controllers
