#include "agribot_fmi_system/shared_joint.hpp"

#include "agribot_fmi_system/shared_vehicle.hpp"
#include "registry.hpp"

namespace agribot_fmi_system
{
namespace
{

// The tie rod's natural frequency, in radians a step.
constexpr double kTieRate = 0.3;

Registry<SharedJoint> joints;
Registry<SharedVehicle> vehicles;

}  // namespace

SharedJoint::SharedJoint(const Settings & given)
: SteeringAxis(given),
  kinematic_(holds_load() || settings().flag("kinematic")),
  lower_(settings().number("lower", -1e3, 1e3, -1e3)),
  upper_(settings().number("upper", lower_, 1e3, 1e3)),
  body_weight_{
    settings().number("body_gravity", -kAnySize, kAnySize, 0.0),
    settings().number("body_gravity_angle", -1e3, 1e3, 0.0), settings().flag("prismatic")}
{
  const double inertia = settings().number("inertia", 1e-9, 1e9, kUnknownInertia);
  bodies.push_back({"", 1.0, 0.0, settings().number("body_share", 0.0, 1e18, 1.0) * inertia, {}});
  for (std::size_t index = 0;; ++index)
  {
    const std::string prefix = "follower." + std::to_string(index) + ".";
    if (settings().below(prefix).empty())
    {
      return;
    }
    bodies.push_back(
      {settings().text(prefix + "name"),
       settings().number(prefix + "multiplier", -1e6, 1e6),
       settings().number(prefix + "offset", -1e3, 1e3),
       settings().number(prefix + "inertia", 1e-12, 1e9),
       {}});
  }
}

void SharedJoint::reset(const Episode & episode)
{
  SteeringAxis::reset(episode);
  for (Body & body : bodies)
  {
    body.motion = {body.target(position()), 0.0};
  }
  error.clear();
  reset_pending_ = true;
}

void SharedJoint::push(Duration step)
{
  const double h = seconds(step), next_velocity = drive(step);
  if (kinematic_)
  {
    const double target = std::clamp(position() + h * next_velocity, lower_, upper_);
    for (Body & body : bodies)
    {
      body.effort = (body.target(target) - body.motion.position) / h;
    }
    return;
  }
  Body & leader = bodies[0];
  const double acceleration = (next_velocity - velocity()) / h;
  // The body is accelerated as the modelled load would be. That includes gravity, which the
  // engine applies as well.
  leader.effort = leader.inertia * acceleration - body_weight_.torque(position());
  for (std::size_t index = 1; index < bodies.size(); ++index)
  {
    Body & follower = bodies[index];
    const double ratio = follower.multiplier;
    const double behind = follower.target(position()) - follower.motion.position;
    // DART has no mimic constraint. The tie rod is a critically damped spring, as stiff as the
    // step allows, and carries only what the engine puts on the two bodies.
    const double reduced = 1.0 / (1.0 / follower.inertia + ratio * ratio / leader.inertia);
    const double slip = ratio * velocity() - follower.motion.velocity;
    const double tie = reduced * (kTieRate * kTieRate * behind / h + 2.0 * kTieRate * slip) / h;
    follower.effort = follower.inertia * ratio * acceleration + tie;
    leader.effort -= ratio * tie;
  }
}

std::shared_ptr<SharedJoint> share_joint(const std::string & name, const Settings & settings)
{
  return joints.offer(name, std::make_shared<SharedJoint>(settings));
}

std::shared_ptr<SharedJoint> find_shared_joint(const std::string & name)
{
  return joints.find(name);
}

std::shared_ptr<SharedVehicle> share_vehicle(const std::string & name)
{
  return vehicles.offer(name, std::make_shared<SharedVehicle>());
}

std::shared_ptr<SharedVehicle> find_shared_vehicle(const std::string & name)
{
  return vehicles.find(name);
}

}  // namespace agribot_fmi_system
