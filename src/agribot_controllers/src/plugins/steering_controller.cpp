// SteeringController in the control loop.
#include "plugins/steering_controller.hpp"

#include <algorithm>
#include <cmath>

namespace agribot_controllers
{
namespace
{

constexpr Health::Condition kHolding{Health::Status::OK, "Holding until a reference arrives"};
constexpr Health::Condition kSteering{Health::Status::OK, "Steering"};
constexpr Health::Condition kRefusing{
  Health::Status::WARN, "Ignoring another controller's reference, which is out of range"};
constexpr Health::Condition kBlind{
  Health::Status::WARN, "A position or velocity is not finite, so the valves are closed"};
constexpr Health::Condition kFailed{
  Health::Status::ERROR, "Stopped: the control law gave no finite duty"};

}  // namespace

void SteeringController::restart()
{
  cycles_ = 0;
  refusing_ = false;
  for (Group & group : groups_)
  {
    group.loop.restart();
  }
  for (Joint & joint : joints_)
  {
    joint.reference = kUnknown;
    joint.state = {kUnknown, kUnknown, 0.0};
    joint.listening_since = activated_;
    std::ignore = joint.input->set_value(kUnknown, true);
  }
}

void SteeringController::follow(Joint & joint, double angle)
{
  joint.reference = angle;
  groups_[joint.group].loop.set_reference(joint.row, angle);
}

void SteeringController::take_over(double time)
{
  for (std::size_t i = 0; i < joints_.size(); ++i)
  {
    const SharedReference & shared = *shared_[i];
    joints_[i].offered = kUnknown;
    // A chained reference is void without its source, which stops with the rest of its chain.
    if (shared.in_use(this, time) && !shared.chained())
    {
      joints_[i].offered = shared.angle();
      joints_[i].listening_since = std::min(activated_, shared.written());
    }
  }
  follow_offers();
}

void SteeringController::follow_offers()
{
  const auto offered = [](const Joint & joint) { return !std::isnan(joint.offered); };
  if (std::none_of(joints_.begin(), joints_.end(), offered))
  {
    return;
  }
  refusing_ = std::any_of(
    joints_.begin(), joints_.end(),
    [&](const Joint & joint) { return offered(joint) && !joint.range.contains(joint.offered); });
  for (Joint & joint : joints_)
  {
    if (!refusing_ && offered(joint))
    {
      follow(joint, joint.offered);
    }
  }
}

void SteeringController::gather_references(double time)
{
  if (cycles_ == 0 && !shadow_)
  {
    take_over(time);
  }
  if (is_in_chained_mode())
  {
    for (Joint & joint : joints_)
    {
      joint.offered = joint.input->get_optional().value_or(kUnknown);
    }
    follow_offers();
    return;
  }
  inbox_->take(
    [this](const JointInbox::Entry & entry)
    {
      if (entry.arrival >= joints_[entry.joint].listening_since)
      {
        follow(joints_[entry.joint], entry.angle);
        refusing_ = false;
      }
    });
  if (shadow_)
  {
    // A comparison is only fair on the reference of the controller in command.
    for (std::size_t i = 0; i < joints_.size(); ++i)
    {
      joints_[i].offered = shared_[i]->in_use(this, time) ? shared_[i]->angle() : kUnknown;
    }
    follow_offers();
  }
}

void SteeringController::measure()
{
  for (Joint & joint : joints_)
  {
    for (std::size_t i = 0; i < joint.state_count; ++i)
    {
      // Asynchronous hardware can hold the lock for a moment.
      joint.state[i] =
        state_interfaces_[joint.first_state + i].get_optional().value_or(joint.state[i]);
    }
    groups_[joint.group].loop.measure(joint.row, joint.state[0], joint.state[1], joint.state[2]);
  }
}

bool SteeringController::step(Group & group)
{
  // Cycles are counted, not timed: under Gazebo the periods are uneven, and some are zero.
  const auto action = group.loop.advance(static_cast<double>(cycles_) / get_update_rate());
  if (action == SteeringLoop::Action::kClose)
  {
    std::fill(group.duty.begin(), group.duty.end(), 0.0);
  }
  else if (action != SteeringLoop::Action::kKeep)
  {
    if (action == SteeringLoop::Action::kStart)
    {
      group.law->reset();
    }
    try
    {
      group.law->step(group.loop.signals(), group.duty);
    }
    catch (const std::exception & error)
    {
      RCLCPP_ERROR(get_node()->get_logger(), "The control law failed: %s", error.what());
      return false;
    }
  }
  return std::all_of(
    group.duty.begin(), group.duty.end(), [](double duty) { return std::isfinite(duty); });
}

SteeringController::Result SteeringController::update_reference_from_subscribers(
  const rclcpp::Time &, const rclcpp::Duration &)
{
  return Result::OK;  // gather_references weighs the topic against the other sources
}

SteeringController::Result SteeringController::update_and_write_commands(
  const rclcpp::Time & time, const rclcpp::Duration &)
{
  gather_references(time.seconds());
  measure();
  bool sound = true;
  bool measured = true;
  for (Group & group : groups_)
  {
    sound = step(group) && sound;
    measured = measured && group.loop.measured();
  }
  ++cycles_;

  bool steering = false;
  for (std::size_t i = 0; i < joints_.size(); ++i)
  {
    Joint & joint = joints_[i];
    const Group & group = groups_[joint.group];
    steering = steering || !std::isnan(joint.reference);
    joint.duty = sound && measured ? std::clamp(group.duty[joint.row], -1.0, 1.0) : 0.0;
    if (!shadow_)
    {
      write_duty(i, joint.duty);
      shared_[i]->set(this, joint.reference, time.seconds(), is_in_chained_mode());
    }
  }
  publisher_->push(
    [&](JointState & message)
    {
      message.header.stamp = time;
      for (std::size_t i = 0; i < joints_.size(); ++i)
      {
        message.position[i] = groups_[joints_[i].group].loop.signals().reference[joints_[i].row];
        message.effort[i] = joints_[i].duty;
      }
    });
  health_->set(
    !sound      ? kFailed
    : !measured ? kBlind
    : refusing_ ? kRefusing
    : steering  ? kSteering
                : kHolding);
  return sound ? Result::OK : Result::ERROR;
}

}  // namespace agribot_controllers
