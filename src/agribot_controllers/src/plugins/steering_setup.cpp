// SteeringController, up to the end of its configuration.
#include <algorithm>
#include <cmath>
#include <hardware_interface/component_parser.hpp>

#include "files/file_text.hpp"
#include "plugins/steering_controller.hpp"

namespace agribot_controllers
{
namespace
{

bool is_per_joint(const std::string & name) { return name.rfind("per_joint.", 0) == 0; }

}  // namespace

void SteeringController::declare_parameters()
{
  allow_whole_numbers(
    *get_node(),
    [](const std::string & name)
    {
      const std::string key = name.substr(name.rfind('.') + 1);
      return is_per_joint(name) && (key == "lower" || key == "upper");
    });
  parameters_ = std::make_unique<steering_parameters::ParamListener>(get_node());
}

void SteeringController::prepare()
{
  parameters_->refresh_dynamic_parameters();
  const auto parameters = parameters_->get_params();
  const auto node = get_node();
  // A misspelt limit would otherwise be no limit.
  for (const auto & given : node->get_node_parameters_interface()->get_parameter_overrides())
  {
    const auto names = [&](const std::string & joint)
    {
      const std::string start = "per_joint." + joint + ".";
      return given.first == start + "file" || given.first == start + "lower" ||
             given.first == start + "upper";
    };
    if (
      is_per_joint(given.first) &&
      std::none_of(parameters.joints.begin(), parameters.joints.end(), names))
    {
      throw std::runtime_error(
        "The parameter " + given.first +
        " is unknown. Write per_joint.JOINT.file, .lower or .upper, for one of the joints.");
    }
  }
  shadow_ = wants_shadow();
  load_groups(parameters);
  set_ranges(parameters);
  connect(
    parameters.joints, shadow_ ? "" : parameters.command_interface, "steering/reference",
    reference_reader());

  JointState blank;
  blank.header.frame_id = node->get_name();
  blank.name = parameters.joints;
  blank.position.resize(joints_.size());
  blank.effort.resize(joints_.size());
  const std::string topic = shadow_ ? "steering/shadow" : "steering/requested";
  publisher_ = std::make_unique<QueuedPublisher<JointState>>(
    rclcpp::create_publisher<JointState>(*node, topic, 100), blank);
}

void SteeringController::load_groups(const steering_parameters::Params & parameters)
{
  std::vector<std::string> files;
  std::vector<std::size_t> sizes;
  joints_.clear();
  for (const std::string & name : parameters.joints)
  {
    const std::string & own = parameters.per_joint.joints_map.at(name).file;
    const std::string & file = own.empty() ? parameters.file : own;
    Joint & joint = joints_.emplace_back();
    joint.name = name;
    joint.group =
      static_cast<std::size_t>(std::find(files.begin(), files.end(), file) - files.begin());
    if (joint.group == files.size())
    {
      files.push_back(file);
      sizes.push_back(0);
    }
    joint.row = sizes[joint.group]++;
  }

  groups_.clear();
  for (std::size_t i = 0; i < files.size(); ++i)
  {
    auto law = load(files[i], sizes[i]);
    try
    {
      SteeringLoop loop(sizes[i], law->control_rate(), get_update_rate());
      groups_.push_back({std::move(law), std::move(loop), std::vector<double>(sizes[i])});
    }
    catch (const std::invalid_argument & error)
    {
      throw std::runtime_error((files[i].empty() ? "The PID" : files[i]) + ": " + error.what());
    }
  }

  state_names_.clear();
  for (Joint & joint : joints_)
  {
    joint.first_state = state_names_.size();
    state_names_.push_back(joint.name + "/position");
    state_names_.push_back(joint.name + "/velocity");
    if (groups_[joint.group].law->reads_applied_duty())
    {
      state_names_.push_back(joint.name + "/duty_cycle");
    }
    joint.state_count = state_names_.size() - joint.first_state;
  }
}

void SteeringController::set_ranges(const steering_parameters::Params & parameters)
{
  // get_hard_joint_limits() is empty unless the manager enforces limits.
  std::map<std::string, joint_limits::JointLimits> described;
  if (!get_robot_description().empty())
  {
    for (const auto & hardware :
         hardware_interface::parse_control_resources_from_urdf(get_robot_description()))
    {
      described.insert(hardware.limits.begin(), hardware.limits.end());
    }
  }
  for (Joint & joint : joints_)
  {
    const auto & own = parameters.per_joint.joints_map.at(joint.name);
    const std::string keys = "per_joint." + joint.name + ".lower and .upper";
    const auto limits = described.find(joint.name);
    if (limits == described.end() && (std::isnan(own.lower) || std::isnan(own.upper)))
    {
      throw std::runtime_error(
        "The robot description has no joint " + joint.name +
        " under ros2_control. Check the parameter joints, or set " + keys + ".");
    }
    // fmax and fmin pass over a limit that is NaN, which is one that was not set.
    const Range trained = groups_[joint.group].law->range();
    joint.range = {std::fmax(trained.lower, own.lower), std::fmin(trained.upper, own.upper)};
    if (limits != described.end() && limits->second.has_position_limits)
    {
      joint.range.lower = std::fmax(joint.range.lower, limits->second.min_position);
      joint.range.upper = std::fmin(joint.range.upper, limits->second.max_position);
    }
    if (!(joint.range.lower < joint.range.upper))
    {
      throw std::runtime_error(
        joint.name + " has no angle left to steer to. Check that " + keys +
        ", the joint's limits and a policy's trained range overlap.");
    }
  }
}

SteeringController::Reader SteeringController::reference_reader() const
{
  return [joints = joints_](const JointInbox & inbox, const JointState & message)
  {
    std::vector<JointInbox::Entry> entries;
    for (const auto & [joint, index] :
         inbox.match(message.name, message.position.size(), "position"))
    {
      const Range & range = joints[joint].range;
      // The whole message goes: wheels that follow only a part of it work against each other.
      if (!range.contains(message.position[index]))
      {
        throw std::invalid_argument(
          joints[joint].name + " takes " + shown(range.lower) + " to " + shown(range.upper) +
          " rad, not " + shown(message.position[index]));
      }
      entries.push_back({joint, message.position[index]});
    }
    return entries;
  };
}

controller_interface::InterfaceConfiguration SteeringController::state_interface_configuration()
  const
{
  return {controller_interface::interface_configuration_type::INDIVIDUAL, state_names_};
}

std::vector<hardware_interface::CommandInterface::SharedPtr>
SteeringController::on_export_reference_interfaces_list()
{
  std::vector<hardware_interface::CommandInterface::SharedPtr> inputs;
  for (Joint & joint : joints_)
  {
    joint.input = std::make_shared<hardware_interface::CommandInterface>(
      get_node()->get_name() + ("/" + joint.name), "position");
    inputs.push_back(joint.input);
  }
  return inputs;
}

}  // namespace agribot_controllers
