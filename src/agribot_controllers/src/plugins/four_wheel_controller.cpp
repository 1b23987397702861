// FourWheelSteering under ros2_control: cmd_vel in; steering references, wheel speeds and odometry
// out.
#include <agribot_controllers/four_wheel_steering_parameters.hpp>
#include <controller_interface/controller_interface.hpp>
#include <pluginlib/class_list_macros.hpp>
#include <set>

#include "agribot_controllers/four_wheel_steering.hpp"
#include "files/file_text.hpp"
#include "plugins/configuring.hpp"
#include "plugins/health.hpp"
#include "plugins/odometry_publisher.hpp"
#include "plugins/twist_inbox.hpp"

namespace agribot_controllers
{

class FourWheelController : public controller_interface::ControllerInterface
{
public:
  using Interfaces = controller_interface::InterfaceConfiguration;
  using State = rclcpp_lifecycle::State;

  Interfaces command_interface_configuration() const override
  {
    return {controller_interface::interface_configuration_type::INDIVIDUAL, command_names_};
  }

  Interfaces state_interface_configuration() const override
  {
    return {controller_interface::interface_configuration_type::INDIVIDUAL, state_names_};
  }

  CallbackReturn on_init() override
  {
    return logged(
      *get_node(),
      [this]
      {
        const std::set<std::string> numbers = {"max_speed",       "acceleration", "deceleration",
                                               "aligned_angle",   "stop_angle",   "stop_margin",
                                               "command_timeout", "speed_noise"};
        allow_whole_numbers(
          *get_node(),
          [&](const std::string & name) { return numbers.count(name) || is_per_wheel(name); });
        parameters_ = std::make_unique<four_wheel_steering_parameters::ParamListener>(get_node());
      });
  }

  CallbackReturn on_configure(const State &) override
  {
    return logged(
      *get_node(),
      [this]
      {
        parameters_->refresh_dynamic_parameters();
        const Parameters parameters = parameters_->get_params();
        build_core(parameters);
        name_interfaces(parameters);
        connect(parameters);
      });
  }

  CallbackReturn on_activate(const State &) override
  {
    core_->reset();
    inbox_->restart();
    health_->activate();
    steering_ = false;
    states_.fill({kUnknown, kUnknown, kUnknown, kUnknown});
    write({});
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_deactivate(const State &) override { return stop(); }
  CallbackReturn on_error(const State &) override { return stop(); }
  CallbackReturn on_shutdown(const State &) override { return stop(); }

  CallbackReturn on_cleanup(const State &) override
  {
    subscription_.reset();
    publisher_.reset();
    health_.reset();
    return CallbackReturn::SUCCESS;
  }

  controller_interface::return_type update(
    const rclcpp::Time & time, const rclcpp::Duration & period) override
  {
    for (std::size_t i = 0; i < state_interfaces_.size(); ++i)
    {
      // Asynchronous hardware can hold the lock for a moment.
      double & state = states_[i / kWheels][i % kWheels];
      state = state_interfaces_[i].get_optional().value_or(state);
    }
    const auto & [angles, rates, speeds, armed] = states_;
    const bool measured = odometry_->update(angles, rates, speeds, period.seconds());
    if (measured)
    {
      publisher_->publish(*odometry_, time);
    }

    inbox_->advance(period.seconds());
    const Twist & twist = inbox_->twist();
    const bool interlocked = state_interfaces_.size() == states_.size() * kWheels;
    const bool at_rest = twist.vx == 0.0 && twist.vy == 0.0 && twist.wz == 0.0;
    const Health::Condition * halt = nullptr;
    if (interlocked && armed != PerWheel{1.0, 1.0, 1.0, 1.0})
    {
      halt = &kDisarmed;
    }
    else if (!measured)
    {
      halt = &kUnmeasured;
    }
    else if (inbox_->age() > timeout_)
    {
      halt = at_rest ? &kWaiting : &kStale;
    }
    const WheelCommands & commands =
      halt ? core_->halt() : core_->update(twist, angles, rates, period.seconds());
    steering_ = steering_ || commands.state == DriveState::kAligning ||
                commands.state == DriveState::kDriving;
    write(commands);
    health_->set(halt ? *halt : condition(commands.state));
    return controller_interface::return_type::OK;
  }

private:
  using Parameters = four_wheel_steering_parameters::Params;
  using TwistStamped = geometry_msgs::msg::TwistStamped;
  using Level = Health::Status;

  static constexpr Health::Condition kWaiting{Level::OK, "Standing until cmd_vel arrives"};
  static constexpr Health::Condition kStale{Level::WARN, "Stopped: cmd_vel is stale"};
  static constexpr Health::Condition kDisarmed{Level::WARN, "Stopped: the steering is not armed"};
  static constexpr Health::Condition kUnmeasured{
    Level::WARN, "Stopped: a joint's position or velocity is not finite"};

  static bool is_per_wheel(const std::string & name) { return name.rfind("wheels.", 0) == 0; }

  static const Health::Condition & condition(DriveState state)
  {
    // In the order of DriveState.
    static constexpr Health::Condition kConditions[] = {
      {Level::OK, "The command is zero"},
      {Level::OK, "Driving"},
      {Level::OK, "Braking, to steer far"},
      {Level::OK, "Waiting for the wheels to reach their angles"},
      {Level::WARN, "Stopped: cmd_vel needs angles beyond the steering's limits"},
      {Level::WARN, "Stopped: cmd_vel is not finite"}};
    return kConditions[static_cast<std::size_t>(state)];
  }

  void build_core(const Parameters & given)
  {
    if (given.steering_joints.size() != kWheels)
    {
      throw std::runtime_error("The parameter steering_joints must list four joints.");
    }
    // A misspelt offset or direction would otherwise be taken as the usual one.
    const auto node = get_node();
    const std::set<std::string> keys = {"wheel_joint", "x",      "y",     "radius",  "lower",
                                        "upper",       "offset", "trail", "heading", "direction"};
    for (const auto & entry : node->get_node_parameters_interface()->get_parameter_overrides())
    {
      const std::string & name = entry.first;
      if (is_per_wheel(name) && !keys.count(name.substr(name.rfind('.') + 1)))
      {
        throw std::runtime_error("The parameter " + name + " is unknown. See docs/driving.md.");
      }
    }
    if (!(given.command_timeout > 0.0 && given.command_timeout <= 10.0))
    {
      throw std::runtime_error("command_timeout must be above zero, and at most 10 s.");
    }
    if (!(given.speed_noise >= 0.0 && std::isfinite(given.speed_noise)))
    {
      throw std::runtime_error("speed_noise must be zero or more.");
    }
    Wheels wheels;
    for (std::size_t i = 0; i < kWheels; ++i)
    {
      const auto & own = given.wheels.steering_joints_map.at(given.steering_joints[i]);
      wheels[i] = {own.x,      own.y,     own.radius,  own.lower,    own.upper,
                   own.offset, own.trail, own.heading, own.direction};
    }
    core_ = FourWheelSteering(
      wheels, {given.mode == "front", given.max_speed, given.acceleration, given.deceleration,
               given.aligned_angle, given.stop_angle, given.stop_margin});
    // The odom frame must not jump when another steering controller is chosen.
    odometry_ = Odometry(wheels, odometry_ ? odometry_->pose() : Pose{});
    timeout_ = given.command_timeout;
  }

  /// Four of each kind, in the order that `update` and `write` count on.
  void name_interfaces(const Parameters & given)
  {
    if (given.steering_controller.empty())
    {
      throw std::runtime_error("Set steering_controller to the controller that steers the joints.");
    }
    command_names_.assign(2 * kWheels, "");
    state_names_.assign((given.armed_interface.empty() ? 3 : 4) * kWheels, "");
    for (std::size_t i = 0; i < kWheels; ++i)
    {
      const std::string & joint = given.steering_joints[i];
      const std::string & wheel = given.wheels.steering_joints_map.at(joint).wheel_joint;
      if (wheel.empty())
      {
        throw std::runtime_error(
          "Set wheels." + joint + ".wheel_joint to the joint that it steers.");
      }
      command_names_[i] = wheel + "/velocity";
      command_names_[kWheels + i] = given.steering_controller + "/" + joint + "/position";
      state_names_[i] = joint + "/position";
      state_names_[kWheels + i] = joint + "/velocity";
      state_names_[2 * kWheels + i] = wheel + "/velocity";
      if (!given.armed_interface.empty())
      {
        state_names_[3 * kWheels + i] = joint + "/" + given.armed_interface;
      }
    }
  }

  void connect(const Parameters & given)
  {
    const auto node = get_node();
    health_ = Health::start(*node);
    publisher_ = std::make_unique<OdometryPublisher>(
      *node, OdometryPublisher::Settings{
               given.odom_frame, given.base_frame, given.publish_tf, given.speed_noise});
    inbox_ = std::make_shared<TwistInbox>();
    // Best effort hears both kinds of publisher, and a lost command is not worth waiting for.
    subscription_ = node->create_subscription<TwistStamped>(
      "cmd_vel", rclcpp::QoS(1).best_effort(),
      [inbox = inbox_, health = health_, clock = node->get_clock(),
       timeout = timeout_](const TwistStamped & message)
      {
        const double age = TwistInbox::age_of(message.header.stamp, clock->now());
        inbox->put(message.twist, age);
        if (age > timeout)
        {
          health->reject(
            "cmd_vel was stamped " + shown(age) +
            " s ago, so the wheels stand. Check the sender's clock and its use_sim_time.");
        }
      });
  }

  void write(const WheelCommands & commands)
  {
    for (std::size_t i = 0; i < command_interfaces_.size() / 2; ++i)
    {
      // A write that misses its lock is made up for in the next cycle.
      std::ignore = command_interfaces_[i].set_value(commands.speeds[i]);
      // NaN leaves the valves closed until there is somewhere to steer to.
      std::ignore =
        command_interfaces_[kWheels + i].set_value(steering_ ? commands.angles[i] : kUnknown);
    }
  }

  CallbackReturn stop()
  {
    for (std::size_t i = 0; i < command_interfaces_.size() / 2; ++i)
    {
      // No cycle follows, and the hardware keeps its last command, so this tries hard for the lock.
      if (!command_interfaces_[i].set_value(0.0, 10'000))
      {
        RCLCPP_FATAL(get_node()->get_logger(), "Could not zero %s.", command_names_[i].c_str());
      }
    }
    if (health_)
    {
      health_->stop();
    }
    return CallbackReturn::SUCCESS;
  }

  std::unique_ptr<four_wheel_steering_parameters::ParamListener> parameters_;
  std::vector<std::string> command_names_, state_names_;
  std::optional<FourWheelSteering> core_;
  std::optional<Odometry> odometry_;
  /// Steering angles, their rates, wheel speeds and whether each joint is armed, as last read.
  std::array<PerWheel, 4> states_{};
  double timeout_ = 0.0;
  bool steering_ = false;
  std::shared_ptr<Health> health_;
  std::shared_ptr<TwistInbox> inbox_;
  std::unique_ptr<OdometryPublisher> publisher_;
  rclcpp::Subscription<TwistStamped>::SharedPtr subscription_;
};

}  // namespace agribot_controllers

PLUGINLIB_EXPORT_CLASS(
  agribot_controllers::FourWheelController, controller_interface::ControllerInterface)
