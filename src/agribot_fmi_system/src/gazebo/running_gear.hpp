// The wheels and suspension springs of the Vehicle system.
#pragma once

#include <gz/sim/Link.hh>
#include <gz/sim/Model.hh>
#include <gz/sim/Util.hh>
#include <gz/sim/components/Inertial.hh>
#include <gz/sim/components/JointForceCmd.hh>
#include <gz/sim/components/JointPosition.hh>
#include <gz/sim/components/JointVelocity.hh>
#include <gz/sim/components/JointVelocityCmd.hh>
#include <gz/sim/components/Pose.hh>
#include <memory>
#include <optional>
#include <stdexcept>

#include "agribot_fmi_system/shared_joint.hpp"
#include "ground_contact.hpp"

namespace agribot_fmi_system
{

namespace sim = gz::sim;
namespace components = gz::sim::components;
using Ecm = sim::EntityComponentManager;

inline sim::Entity required(sim::Entity entity, const std::string & name)
{
  if (entity == sim::kNullEntity)
  {
    throw std::invalid_argument("The model has no \"" + name + "\".");
  }
  return entity;
}

/// A joint whose state physics reports.
class WatchedJoint
{
public:
  WatchedJoint(const sim::Model & model, const std::string & name, Ecm & ecm)
  : entity(required(model.JointByName(ecm, name), name))
  {
    watch(ecm);
  }

  /// Again after a reset of the world, which may remove the components.
  void watch(Ecm & ecm) const
  {
    sim::enableComponent<components::JointPosition>(ecm, entity);
    sim::enableComponent<components::JointVelocity>(ecm, entity);
  }
  double position(const Ecm & ecm) const { return first<components::JointPosition>(ecm); }
  double velocity(const Ecm & ecm) const { return first<components::JointVelocity>(ecm); }

  sim::Entity entity;

private:
  template <typename Component>
  double first(const Ecm & ecm) const
  {
    const auto * values = ecm.Component<Component>(entity);
    return values && !values->Data().empty() ? values->Data()[0] : 0.0;
  }
};

/// Applied here because bullet-featherstone has no joint springs.
class Spring
{
public:
  Spring(const sim::Model & model, const Settings & settings, Ecm & ecm)
  : joint(model, settings.text("joint"), ecm),
    preload_(settings.number("preload", -kHuge, kHuge)),
    stiffness_(settings.number("stiffness", 0.0, kHuge)),
    damping_(settings.number("damping", 0.0, kHuge))
  {
  }

  void push(Ecm & ecm) const
  {
    auto & force = ecm.ComponentDefault<components::JointForceCmd>(joint.entity)->Data();
    force.resize(1);
    force[0] -= preload_ + stiffness_ * joint.position(ecm) + damping_ * joint.velocity(ecm);
  }

  WatchedJoint joint;

private:
  double preload_, stiffness_, damping_;
};

class Wheel
{
public:
  /// Without a ground, the engine's own contacts carry the wheel.
  Wheel(
    const sim::Model & model, const Settings & settings, const Ground * ground, bool bullet,
    Ecm & ecm)
  : joint(model, settings.text("joint"), ecm),
    steering_joint(settings.text("steering_joint", "")),
    link_(required(model.LinkByName(ecm, settings.text("link")), settings.text("link"))),
    centre_(read_vector(settings, "centre"), Rotation::Identity),
    radius_(settings.number("radius", 1e-3, 100.0)),
    standing_load_(settings.number("standing_load", 1e-6, kHuge)),
    scrub_speed_(settings.number("scrub_speed", 1e-3, kHuge)),
    relaxation_length_(settings.number("relaxation_length", 1e-3, 100.0)),
    ground_(ground),
    contact_(settings)
  {
    if (bullet)
    {
      const auto inertial = ecm.Component<components::Inertial>(link_.Entity())->Data();
      principal_axes_ = inertial.Pose().Rot() * inertial.MassMatrix().PrincipalAxesOffset();
    }
  }

  void step(Ecm & ecm, double step)
  {
    if (ground_)
    {
      touch_ground(ecm, step);
    }
    if (steering)
    {
      const double speed = std::abs(joint.velocity(ecm)) * radius_;
      steering->tyre().roll(
        load() / standing_load_ / (1.0 + speed / scrub_speed_),
        std::min(speed * step / relaxation_length_, 1.0));
    }
  }

  void command(Ecm & ecm, double speed) const
  {
    ecm.SetComponentData<components::JointVelocityCmd>(joint.entity, {speed});
  }

  double load() const { return ground_ ? contact_.load : standing_load_; }

  void reset(Ecm & ecm)
  {
    joint.watch(ecm);
    contact_.reset();
  }

  WatchedJoint joint;
  std::string steering_joint;
  std::shared_ptr<SharedJoint> steering;

private:
  void touch_ground(Ecm & ecm, double step)
  {
    const Pose pose = sim::worldPose(link_.Entity(), ecm), hub = pose * centre_;
    contact_.step(*ground_, hub, step);
    Vector torque = (hub.Pos() + contact_.arm - pose.Pos()).Cross(contact_.force);
    if (principal_axes_)
    {
      // gz-physics 7's bullet-featherstone takes a "world" torque in the link's principal axes.
      torque = (pose.Rot() * *principal_axes_).RotateVectorReverse(torque);
    }
    link_.AddWorldWrench(ecm, contact_.force, torque);
  }

  sim::Link link_;
  Pose centre_;
  double radius_, standing_load_, scrub_speed_, relaxation_length_;
  const Ground * ground_;
  GroundContact contact_;
  std::optional<Rotation> principal_axes_;
};

}  // namespace agribot_fmi_system
