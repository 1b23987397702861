#pragma once

#include <controller_interface/controller_interface_base.hpp>
#include <functional>
#include <memory>
#include <sensor_msgs/msg/joint_state.hpp>
#include <string>
#include <vector>

#include "plugins/configuring.hpp"
#include "plugins/health.hpp"
#include "plugins/joint_inbox.hpp"

namespace agribot_controllers
{

/// What every controller of valves does: it claims one command for each joint, listens to one
/// topic, and closes the valves however it stops. `Interface` is a controller interface.
template <typename Interface>
class ValveController : public Interface
{
public:
  using CallbackReturn = controller_interface::CallbackReturn;
  using State = rclcpp_lifecycle::State;

  controller_interface::InterfaceConfiguration command_interface_configuration() const override
  {
    return {controller_interface::interface_configuration_type::INDIVIDUAL, command_names_};
  }

  CallbackReturn on_init() override
  {
    manager_rate_ = this->get_update_rate();
    return logged(*this->get_node(), [this] { declare_parameters(); });
  }

  CallbackReturn on_configure(const State &) override
  {
    return logged(*this->get_node(), [this] { prepare(); });
  }

  CallbackReturn on_activate(const State &) override
  {
    activated_ = std::chrono::steady_clock::now();
    health_->activate();
    restart();
    close_valves();
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_deactivate(const State &) override { return stop(); }
  CallbackReturn on_error(const State &) override { return stop(); }
  CallbackReturn on_shutdown(const State &) override { return stop(); }

  CallbackReturn on_cleanup(const State &) override
  {
    subscription_.reset();
    health_.reset();
    return CallbackReturn::SUCCESS;
  }

protected:
  using JointState = sensor_msgs::msg::JointState;
  /// Turns a message into entries, or throws std::invalid_argument. It runs in the executor, maybe
  /// during a cleanup, so it must not refer to the controller.
  using Reader =
    std::function<std::vector<JointInbox::Entry>(const JointInbox &, const JointState &)>;

  /// These two throw a message for the user.
  virtual void declare_parameters() = 0;
  virtual void prepare() = 0;
  virtual void restart() = 0;

  /// An empty `command_interface` claims nothing.
  void connect(
    const std::vector<std::string> & joints, const std::string & command_interface,
    const std::string & topic, Reader reader)
  {
    const auto node = this->get_node();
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
    command_names_.clear();
    shared_.clear();
    for (const std::string & joint : joints)
    {
      if (!command_interface.empty())
      {
        command_names_.push_back(joint + "/" + command_interface);
      }
      shared_.push_back(&SharedReference::of(node->get_namespace(), joint));
    }
    health_ = Health::start(*node);
    inbox_ = std::make_shared<JointInbox>(joints);
    subscription_ = node->template create_subscription<JointState>(
      topic, 32,
      [inbox = inbox_, health = health_, reader, topic](const JointState & message)
      {
        try
        {
          inbox->put(reader(*inbox, message));
        }
        catch (const std::invalid_argument & error)
        {
          health->reject("Ignored a message on " + topic + ": " + error.what() + ".");
        }
      });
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

  std::shared_ptr<Health> health_;
  std::shared_ptr<JointInbox> inbox_;
  std::vector<SharedReference *> shared_;
  Instant activated_{};

private:
  CallbackReturn stop()
  {
    close_valves();
    if (health_)
    {
      health_->stop();
    }
    return CallbackReturn::SUCCESS;
  }

  unsigned int manager_rate_ = 0;
  std::vector<std::string> command_names_;
  rclcpp::Subscription<JointState>::SharedPtr subscription_;
};

}  // namespace agribot_controllers
