#pragma once

#include <functional>
#include <memory>
#include <sensor_msgs/msg/joint_state.hpp>
#include <string>
#include <vector>

#include "plugins/joint_inbox.hpp"
#include "plugins/reporting_controller.hpp"

namespace agribot_controllers
{

/// What every controller of valves does: it claims one command for each joint, listens to one
/// topic, watches the arming, and closes the valves however it stops.
template <typename Interface>
class ValveController : public ReportingController<Interface>
{
public:
  using Interfaces = controller_interface::InterfaceConfiguration;

  ~ValveController() override
  {
    for (SharedReference * shared : shared_)
    {
      shared->withdraw(identity());
    }
  }

  Interfaces command_interface_configuration() const override
  {
    return {controller_interface::interface_configuration_type::INDIVIDUAL, command_names_};
  }

  /// Best effort, because other people's hardware has no `armed`.
  Interfaces state_interface_configuration() const override
  {
    return {
      controller_interface::interface_configuration_type::INDIVIDUAL_BEST_EFFORT, state_names_};
  }

  controller_interface::CallbackReturn on_init() override
  {
    manager_rate_ = this->get_update_rate();
    return ReportingController<Interface>::on_init();
  }

protected:
  using JointState = sensor_msgs::msg::JointState;
  /// Turns a message into entries, or throws std::invalid_argument. It runs in the executor, maybe
  /// during a cleanup, so it must not refer to the controller.
  using Reader = std::function<std::vector<JointInbox::Entry>(const JointState &)>;

  /// One state interface of a joint.
  struct StateReader
  {
    /// Null where the hardware has none.
    const hardware_interface::LoanedStateInterface * interface = nullptr;
    double last = kUnknown;

    /// Asynchronous hardware can hold the lock for a moment. The last value then stands.
    double read() { return last = interface ? interface->get_optional().value_or(last) : last; }
  };

  /// Forgets the past, at activation. Throws a message for the user.
  virtual void restart() = 0;

  /// An empty `command_interface` claims no command.
  void claim(
    const std::vector<std::string> & joints, const std::string & command_interface,
    const std::vector<std::string> & states)
  {
    if (joints.empty())
    {
      throw std::runtime_error("The parameter joints is empty. List the steering joints there.");
    }
    // The hardware closes the valve in every cycle that brings no command.
    if (this->get_update_rate() != manager_rate_ || this->is_async())
    {
      throw std::runtime_error(
        "This controller must run in every cycle of the manager. Remove its own update_rate and "
        "is_async.");
    }
    joints_ = joints;
    armed_.resize(joints.size());
    command_names_.clear();
    state_names_.clear();
    shared_.clear();
    for (const std::string & joint : joints)
    {
      if (!command_interface.empty())
      {
        command_names_.push_back(joint + "/" + command_interface);
      }
      for (const std::string & state : states)
      {
        state_names_.push_back(joint + "/" + state);
      }
      state_names_.push_back(joint + "/armed");
      shared_.push_back(&SharedReference::of(this->get_node()->get_namespace(), joint));
    }
  }

  void listen(const std::string & topic, Reader reader)
  {
    inbox_ = std::make_shared<JointInbox>(joints_.size());
    subscription_ = this->get_node()->template create_subscription<JointState>(
      topic, 32,
      [inbox = inbox_, health = this->health_, reader, topic,
       transit = std::make_shared<TransitEstimator>()](
        const JointState & message, const rclcpp::MessageInfo & info)
      {
        try
        {
          inbox->put(reader(message), delivery_of(info, *transit));
        }
        catch (const std::invalid_argument & error)
        {
          health->reject("Ignored a message on " + topic + ": " + error.what() + ".");
        }
      });
  }

  StateReader find_state(std::size_t joint, const std::string & name, bool required) const
  {
    for (const auto & state : this->state_interfaces_)
    {
      if (state.get_prefix_name() == joints_[joint] && state.get_interface_name() == name)
      {
        return {&state};
      }
    }
    if (required)
    {
      throw std::runtime_error(
        "The hardware offers no state " + joints_[joint] + "/" + name +
        ". Add it to the <ros2_control> block.");
    }
    return {};
  }

  /// Who this is, to a SharedReference.
  const void * identity() const { return this; }

  /// Whether the valves may open, at the start of a cycle. Hardware that does not say is armed.
  bool read_arming()
  {
    const bool armed = std::all_of(
      armed_.begin(), armed_.end(),
      [](StateReader & state) { return !state.interface || state.read() == 1.0; });
    inbox_->set_armed(armed);
    return armed;
  }

  void write_duty(std::size_t joint, double duty)
  {
    // A write that misses its lock leaves the hardware's NaN, which closes the valve for a cycle.
    std::ignore = this->command_interfaces_[joint].set_value(duty);
  }

  void close_valves()
  {
    for (std::size_t joint = 0; joint < this->command_interfaces_.size(); ++joint)
    {
      write_duty(joint, 0.0);
    }
  }

  std::vector<std::string> joints_;
  std::shared_ptr<JointInbox> inbox_;
  std::vector<SharedReference *> shared_;
  Instant activated_{};

private:
  void start() override
  {
    activated_ = std::chrono::steady_clock::now();
    for (std::size_t joint = 0; joint < joints_.size(); ++joint)
    {
      armed_[joint] = find_state(joint, "armed", false);
    }
    restart();
    close_valves();
  }

  void stop() override { close_valves(); }
  void release() override { subscription_.reset(); }

  unsigned int manager_rate_ = 0;
  std::vector<std::string> command_names_, state_names_;
  std::vector<StateReader> armed_;
  rclcpp::Subscription<JointState>::SharedPtr subscription_;
};

}  // namespace agribot_controllers
