#include "steering_reporter.hpp"

#include <algorithm>

namespace agribot_hardware
{
namespace
{

using namespace std::chrono_literals;

constexpr std::size_t kQueuedCycles = 4096;
constexpr std::size_t kHistoryDepth = 1000;

/// Repeat `action` while `running`. ROS may shut down at any point of it.
template <typename Action>
void repeat(const std::atomic<bool> & running, const rclcpp::Node & node, Action action)
{
  const auto context = node.get_node_options().context();
  while (running && context->is_valid())
  {
    try
    {
      action();
    }
    catch (const std::exception & error)
    {
      if (context->is_valid())
      {
        RCLCPP_ERROR(node.get_logger(), "%s", error.what());
        std::this_thread::sleep_for(100ms);
      }
    }
  }
}

}  // namespace

SteeringReporter::SteeringReporter(
  rclcpp::Node::SharedPtr node, Interlock & interlock, bool simulated)
: node_(std::move(node)), interlock_(interlock), stamps_(kQueuedCycles)
{
  if (!node_)
  {
    throw std::invalid_argument("The hardware has no node. Give the resource manager an executor.");
  }
  applied_topic_ = node_->create_publisher<JointState>("steering/applied", kHistoryDepth);
  if (simulated)
  {
    simulation_topic_ = node_->create_publisher<JointState>("steering/simulation", kHistoryDepth);
    actuator_topic_ = node_->create_publisher<JointState>("steering/actuator", kHistoryDepth);
  }
  diagnostics_topic_ =
    node_->create_publisher<diagnostic_msgs::msg::DiagnosticArray>("diagnostics", 100);
  applied_.name = interlock_.joints();
  applied_.position.resize(applied_.name.size());
  applied_.velocity = applied_.position;
  simulation_ = applied_;
  applied_.effort = applied_.position;
  diagnostics_.status.resize(applied_.name.size());
  add_services();

  publisher_ = std::thread([this] { publish_until_stopped(); });
  // Not the manager's executor, where an e-stop could wait behind a controller that is loading.
  server_ =
    std::thread([this] { repeat(running_, *node_, [this] { executor_.spin_once(200ms); }); });
}

SteeringReporter::~SteeringReporter()
{
  running_ = false;
  wakeup_.notify();
  publisher_.join();
  server_.join();
}

void SteeringReporter::add_services()
{
  service_group_ =
    node_->create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive, false);
  estop_ = node_->create_service<Trigger>(
    "steering/estop",
    [this](Trigger::Request::SharedPtr, Trigger::Response::SharedPtr response)
    {
      interlock_.estop();
      response->success = true;
      response->message = "The valves are closed until steering/reset.";
    },
    rclcpp::ServicesQoS(), service_group_);
  reset_ = node_->create_service<Trigger>(
    "steering/reset",
    [this](Trigger::Request::SharedPtr, Trigger::Response::SharedPtr response)
    {
      const std::string refusal = phase_ == Phase::kUnconfigured
                                    ? "The hardware is not configured. See the diagnostics."
                                    : interlock_.reset();
      response->success = refusal.empty();
      response->message = refusal.empty() ? "Armed: the wheels follow the controller." : refusal;
    },
    rclcpp::ServicesQoS(), service_group_);
  executor_.add_callback_group(service_group_, node_->get_node_base_interface());
}

void SteeringReporter::set_layout(const std::vector<std::vector<std::string>> & recorded)
{
  const std::lock_guard lock(mutex_);
  publish_samples();
  recorded_counts_.clear();
  actuator_.name.clear();
  for (std::size_t joint = 0; joint < recorded.size(); ++joint)
  {
    recorded_counts_.push_back(recorded[joint].size());
    for (const auto & name : recorded[joint])
    {
      actuator_.name.push_back(applied_.name[joint] + "/" + name);
    }
  }
  actuator_.position.resize(actuator_.name.size());
  rows_.assign(kQueuedCycles * (recorded.size() * kChannels + actuator_.name.size()), 0.0);
  reason_.clear();
}

void SteeringReporter::set_phase(Phase phase, const std::string & reason)
{
  const std::lock_guard lock(mutex_);
  phase_ = phase;
  reason_ = reason.empty() ? reason_ : reason;
  wakeup_.notify();
}

void SteeringReporter::push(std::int64_t stamp, const std::vector<double> & row)
{
  if (pushed_ - published_ == kQueuedCycles)
  {
    ++dropped_;
    return;
  }
  const std::size_t slot = pushed_ % kQueuedCycles;
  stamps_[slot] = stamp;
  std::copy(row.begin(), row.end(), rows_.data() + slot * row.size());
  ++pushed_;
  wakeup_.notify();
}

void SteeringReporter::publish_until_stopped()
{
  repeat(
    running_, *node_,
    [this]
    {
      wakeup_.wait(100ms);
      const std::lock_guard lock(mutex_);
      publish_samples();
      publish_diagnostics();
    });
}

void SteeringReporter::publish_samples()
{
  // Only as far as the loop is now, so that a fast loop cannot hold up the diagnostics.
  for (const std::uint64_t end = pushed_; published_ < end; ++published_)
  {
    const std::size_t slot = published_ % kQueuedCycles;
    const double * channels = rows_.data() + slot * (rows_.size() / kQueuedCycles);
    double * variable = actuator_.position.data();
    for (std::size_t joint = 0; joint < recorded_counts_.size(); ++joint)
    {
      applied_.position[joint] = channels[kPosition];
      applied_.velocity[joint] = channels[kVelocity];
      applied_.effort[joint] = channels[kDuty];
      simulation_.position[joint] = channels[kTruePosition];
      simulation_.velocity[joint] = channels[kTrueVelocity];
      variable = std::copy_n(channels + kChannels, recorded_counts_[joint], variable);
      channels += kChannels + recorded_counts_[joint];
    }
    applied_.header.stamp = rclcpp::Time(stamps_[slot]);
    simulation_.header = actuator_.header = applied_.header;
    applied_topic_->publish(applied_);
    if (simulation_topic_)
    {
      simulation_topic_->publish(simulation_);
      actuator_topic_->publish(actuator_);
    }
  }
}

void SteeringReporter::publish_diagnostics()
{
  const auto now = std::chrono::steady_clock::now();
  bool changed = false;
  for (std::size_t joint = 0; joint < diagnostics_.status.size(); ++joint)
  {
    Status latest = status(joint);
    if (latest.message != diagnostics_.status[joint].message)
    {
      changed = true;
      RCLCPP_ERROR_EXPRESSION(
        node_->get_logger(), interlock_.latched(joint) != Fault::kNone, "%s: %s",
        latest.hardware_id.c_str(), latest.message.c_str());
    }
    diagnostics_.status[joint] = std::move(latest);
  }
  if (changed || now >= diagnostics_due_)
  {
    diagnostics_due_ = now + 1s;
    diagnostics_.header = applied_.header;
    if (phase_ == Phase::kUnconfigured || published_ == 0)
    {
      diagnostics_.header.stamp = node_->now();
    }
    diagnostics_topic_->publish(diagnostics_);
  }
}

SteeringReporter::Status SteeringReporter::status(std::size_t joint) const
{
  Status result;
  result.hardware_id = interlock_.joints()[joint];
  result.name = "steering: " + result.hardware_id;
  const auto add = [&](const char * key, const std::string & value)
  {
    auto & entry = result.values.emplace_back();
    entry.key = key;
    entry.value = value;
  };
  const auto set = [&](std::uint8_t level, const char * state, const std::string & message)
  {
    result.level = level;
    result.message = message;
    add("state", state);
  };
  const Fault fault = interlock_.latched(joint);
  if (phase_ == Phase::kUnconfigured)
  {
    set(
      reason_.empty() ? Status::WARN : Status::ERROR, "unconfigured",
      "unconfigured: " + (reason_.empty() ? "The hardware is not open." : reason_));
  }
  else if (fault != Fault::kNone)
  {
    set(Status::ERROR, "fault", interlock_.message(joint, fault));
  }
  else if (interlock_.estopped())
  {
    set(Status::ERROR, "estop", "estop: The valve is closed until steering/reset.");
  }
  else if (interlock_.disarmed())
  {
    set(Status::WARN, "disarmed", "disarmed: Call steering/reset to let the wheels move.");
  }
  else if (!interlock_.permits_motion())
  {
    set(Status::WARN, "halted", "halted: Another joint has a fault.");
  }
  else if (phase_ == Phase::kInactive)
  {
    set(Status::WARN, "inactive", "inactive: The valve is closed.");
  }
  else
  {
    set(Status::OK, "ok", "ok");
  }
  add("fault", describe(fault).code);
  add("dropped_samples", std::to_string(dropped_));
  return result;
}

}  // namespace agribot_hardware
