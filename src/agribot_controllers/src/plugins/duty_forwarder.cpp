#include <agribot_controllers/forwarder_parameters.hpp>
#include <controller_interface/controller_interface.hpp>
#include <pluginlib/class_list_macros.hpp>

#include "agribot_controllers/reference_limits.hpp"
#include "plugins/valve_controller.hpp"

namespace agribot_controllers
{

/// Applies the duty that a node publishes, and closes each valve whose commands stop.
class DutyForwarder : public ValveController<controller_interface::ControllerInterface>
{
public:
  controller_interface::return_type update(
    const rclcpp::Time & time, const rclcpp::Duration &) override
  {
    const double now = time.seconds();
    const bool is_armed = read_arming();
    inbox_->take(
      [&](const JointInbox::Entry & entry)
      {
        if (entry.arrival >= activated_)
        {
          // Its time in queues counts, or a backlog would keep a valve open after its sender
          // closed.
          const double cycles = entry.delivery.held_up * get_update_rate();
          commands_[entry.joint] = {entry.duty, entry.angle, now, cycles, true};
        }
      });

    bool failed = false;
    bool silent = false;
    for (std::size_t joint = 0; joint < commands_.size(); ++joint)
    {
      Command & command = commands_[joint];
      // Cycles count as well as the clock, which under Gazebo can stand still while they go on.
      const double age = std::max(now - command.time, command.cycles / get_update_rate());
      command.cycles += 1.0;
      if (command.live && age >= timeout_)
      {
        // Silence after an order to close is how a sender stops.
        command = {0.0, kUnknown, now, 0.0, false, command.duty != 0.0};
      }
      failed = failed || !std::isfinite(command.duty);
      if (!is_armed)
      {
        command = {};
      }
      silent = silent || command.cut_off;
      shared_[joint]->set(identity(), command.reference, now, false);
    }
    if (failed)
    {
      close_valves();
      health_->set(kFailed);
      return controller_interface::return_type::ERROR;
    }
    for (std::size_t joint = 0; joint < commands_.size(); ++joint)
    {
      write_duty(joint, std::clamp(commands_[joint].duty, -1.0, 1.0));
    }
    health_->set(!is_armed ? kDisarmed : silent ? kSilent : kForwarding);
    return controller_interface::return_type::OK;
  }

private:
  static constexpr Health::Condition kForwarding{Health::Status::OK, "Forwarding"};
  static constexpr Health::Condition kDisarmed{
    Health::Status::WARN, "The steering is not armed, so commands are dropped"};
  static constexpr Health::Condition kSilent{
    Health::Status::WARN, "Commands on steering/duty_command have stopped, so the valve is closed"};
  static constexpr Health::Condition kFailed{
    Health::Status::ERROR, "Stopped: a duty on steering/duty_command was not finite"};

  struct Command
  {
    double duty = 0.0;
    double reference = kUnknown;
    double time = 0.0;
    double cycles = 0.0;
    bool live = false;
    bool cut_off = false;
  };

  static std::vector<JointInbox::Entry> read(
    const std::vector<std::string> & joints, const JointState & message)
  {
    const bool has_reference = message.position.size() == message.name.size();
    std::vector<JointInbox::Entry> entries;
    for (const auto & [joint, index] :
         match_joints(joints, message.name, message.effort.size(), "effort"))
    {
      entries.push_back(
        {joint, has_reference ? message.position[index] : kUnknown, message.effort[index]});
    }
    return entries;
  }

  void declare_parameters() override
  {
    allow_whole_numbers(*get_node(), [](const std::string & name) { return name == "timeout"; });
    parameters_ = std::make_unique<forwarder_parameters::ParamListener>(get_node());
  }

  void prepare() override
  {
    const auto parameters = parameters_->get_params();
    timeout_ = parameters.timeout;
    commands_.resize(parameters.joints.size());
    claim(parameters.joints, parameters.command_interface, {});
    listen(
      "steering/duty_command",
      [joints = parameters.joints](const JointState & message) { return read(joints, message); });
  }

  void restart() override { std::fill(commands_.begin(), commands_.end(), Command{}); }

  std::unique_ptr<forwarder_parameters::ParamListener> parameters_;
  std::vector<Command> commands_;
  double timeout_ = 0.0;
};

}  // namespace agribot_controllers

PLUGINLIB_EXPORT_CLASS(
  agribot_controllers::DutyForwarder, controller_interface::ControllerInterface)
