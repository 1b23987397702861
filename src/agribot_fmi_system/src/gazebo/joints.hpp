// Reads and commands the joints of a Gazebo model.
#pragma once

#include <gz/sim/Util.hh>
#include <gz/sim/components/JointForceCmd.hh>
#include <gz/sim/components/JointPosition.hh>
#include <gz/sim/components/JointVelocity.hh>
#include <gz/sim/components/JointVelocityCmd.hh>
#include <optional>

#include "agribot_fmi_system/shared_joint.hpp"

namespace agribot_fmi_system
{

namespace sim = gz::sim;
namespace components = gz::sim::components;
using Ecm = sim::EntityComponentManager;

/// Physics reports only what has a component, and a reset of the world may remove those.
inline void watch(sim::Entity joint, Ecm & ecm)
{
  sim::enableComponent<components::JointPosition>(ecm, joint);
  sim::enableComponent<components::JointVelocity>(ecm, joint);
}

inline std::optional<JointMotion> motion_of(sim::Entity joint, const Ecm & ecm)
{
  const auto * position = ecm.Component<components::JointPosition>(joint);
  const auto * velocity = ecm.Component<components::JointVelocity>(joint);
  if (!position || !velocity || position->Data().empty() || velocity->Data().empty())
  {
    return std::nullopt;
  }
  return JointMotion{position->Data()[0], velocity->Data()[0]};
}

inline void set_velocity(sim::Entity joint, double velocity, Ecm & ecm)
{
  ecm.SetComponentData<components::JointVelocityCmd>(joint, {velocity});
}

/// The physics system zeroes the force after each step; other systems may add to it.
inline void add_force(sim::Entity joint, double effort, Ecm & ecm)
{
  auto & force = ecm.ComponentDefault<components::JointForceCmd>(joint)->Data();
  force.resize(1);
  force[0] += effort;
}

}  // namespace agribot_fmi_system
