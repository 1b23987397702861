#pragma once

#include <memory>
#include <string>
#include <utility>

#include "agribot_fmi_system/steering_axis.hpp"

namespace agribot_fmi_system
{

/// A steering axis that the Gazebo plugin steps. Python and gz_ros2_control live in the same
/// process, and find it by name to exchange duty and state between physics steps.
class SharedJoint final : public SteeringAxis
{
public:
  using SteeringAxis::SteeringAxis;

  /// Also moves Gazebo's joint, at the next step.
  void reset(const Episode & episode) override
  {
    SteeringAxis::reset(episode);
    error.clear();
    reset_pending_ = true;
  }
  bool take_reset() { return std::exchange(reset_pending_, false); }

  /// Why the FMU has stopped, or empty. An exception must not cross Gazebo's loop.
  std::string error;
  /// What the actuator put on the joint in the last step. NaN where the FMU holds its own load.
  double torque = 0.0;
  /// Wall time that the plugin has spent on this joint.
  Duration busy{0};
  /// The simulation time of the joint's state. gz_ros2_control does not pass it on.
  Duration time{0};

private:
  bool reset_pending_ = false;
};

/// Make a joint, and offer it for as long as the caller holds it. The name is "world/model/joint".
/// Made here and not in the plugin, whose code Gazebo may unload while others still hold the joint.
std::shared_ptr<SharedJoint> share_joint(const std::string & name, const Settings & settings);

/// Null where no plugin has offered it.
std::shared_ptr<SharedJoint> find_shared_joint(const std::string & name);

}  // namespace agribot_fmi_system
