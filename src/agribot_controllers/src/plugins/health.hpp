#pragma once

#include <atomic>
#include <cstdint>
#include <diagnostic_msgs/msg/diagnostic_array.hpp>
#include <memory>
#include <mutex>
#include <rclcpp_lifecycle/lifecycle_node.hpp>
#include <string>

namespace agribot_controllers
{

/// Tells `diagnostics` and the log how a controller is doing, outside the control loop.
class Health
{
public:
  using Status = diagnostic_msgs::msg::DiagnosticStatus;

  struct Condition
  {
    std::uint8_t level;
    const char * text;
  };
  static constexpr Condition kInactive{Status::OK, "Inactive"};

  /// Reports once a second for as long as the result is kept.
  static std::shared_ptr<Health> start(rclcpp_lifecycle::LifecycleNode & node)
  {
    auto health = std::make_shared<Health>(node);
    health->timer_ = node.create_wall_timer(
      std::chrono::seconds(1),
      [weak = std::weak_ptr(health)]
      {
        if (const auto self = weak.lock())
        {
          self->report();
        }
      });
    return health;
  }

  explicit Health(rclcpp_lifecycle::LifecycleNode & node)
  : name_(node.get_name()),
    logger_(node.get_logger()),
    clock_(node.get_clock()),
    publisher_(rclcpp::create_publisher<Report>(node, "diagnostics", 10))
  {
  }

  /// Safe in the control loop. `condition` must be a constant.
  void set(const Condition & condition) { condition_ = &condition; }

  /// An error stays on show until the next activation.
  void stop()
  {
    active_ = false;
    if (condition_.load()->level != Status::ERROR)
    {
      set(kInactive);
    }
  }

  void activate() { active_ = true; }

  /// Counts a message that was not used. Not for the control loop.
  void reject(const std::string & reason)
  {
    if (!active_)
    {
      return;
    }
    const std::lock_guard lock(mutex_);
    ++rejected_;
    RCLCPP_WARN_EXPRESSION(logger_, rejection_.empty(), "%s", reason.c_str());
    rejection_ = reason;
  }

private:
  using Report = diagnostic_msgs::msg::DiagnosticArray;

  void report()
  {
    const std::lock_guard lock(mutex_);
    const Condition * condition = condition_;
    Report message;
    message.header.stamp = clock_->now();
    Status & status = message.status.emplace_back();
    status.name = name_;
    status.level = condition->level;
    status.message = condition->text;
    if (status.level == Status::OK && !rejection_.empty())
    {
      status.level = Status::WARN;
      status.message = rejection_;
    }
    rejection_.clear();
    auto & count = status.values.emplace_back();
    count.key = "rejected_messages";
    count.value = std::to_string(rejected_);
    const bool news = std::exchange(reported_, condition) != condition;
    RCLCPP_WARN_EXPRESSION(logger_, news && condition->level != Status::OK, "%s", condition->text);
    publisher_->publish(message);
  }

  const std::string name_;
  rclcpp::Logger logger_;
  rclcpp::Clock::SharedPtr clock_;
  rclcpp::Publisher<Report>::SharedPtr publisher_;
  rclcpp::TimerBase::SharedPtr timer_;
  std::atomic<const Condition *> condition_{&kInactive};
  std::atomic<bool> active_{false};
  std::mutex mutex_;
  const Condition * reported_ = nullptr;
  std::string rejection_;
  std::uint64_t rejected_ = 0;
};

}  // namespace agribot_controllers
