// A gz-sim system that gives a model the vehicle's tyres, springs and sensors.

#include "agribot_fmi_system/vehicle/vehicle.hpp"

#include <gz/common/Console.hh>
#include <gz/plugin/Register.hh>
#include <gz/sim/Link.hh>
#include <gz/sim/Model.hh>
#include <gz/sim/System.hh>
#include <gz/sim/World.hh>
#include <gz/sim/components/Inertial.hh>
#include <gz/sim/components/PhysicsEnginePlugin.hh>

#include "joints.hpp"
#include "params.hpp"
#include "sensor_topic.hpp"

namespace agribot_fmi_system
{

/// Links and joints are numbered by their entities.
class GazeboBodies final : public Bodies
{
public:
  GazeboBodies(sim::Model model, Ecm & ecm) : model_(std::move(model)), ecm_(ecm)
  {
    const sim::World world(sim::worldEntity(ecm));
    name = world.Name(ecm).value_or("") + "/" + model_.Name(ecm);
    const auto engine = ecm.ComponentData<components::PhysicsEnginePlugin>(world.Entity());
    bullet_ = engine.value_or("").find("featherstone") != std::string::npos;
  }

  std::size_t find_link(const std::string & link) override
  {
    const sim::Entity entity = required(model_.LinkByName(ecm_, link), link);
    if (const auto inertial = ecm_.ComponentData<components::Inertial>(entity); inertial && bullet_)
    {
      principal_axes_[entity] =
        inertial->Pose().Rot() * inertial->MassMatrix().PrincipalAxesOffset();
    }
    return entity;
  }

  std::size_t find_joint(const std::string & joint) override
  {
    joints_.push_back(required(model_.JointByName(ecm_, joint), joint));
    watch_joints();
    return joints_.back();
  }

  std::shared_ptr<SharedJoint> find_steering(const std::string & joint) override
  {
    return find_shared_joint(name + "/" + joint);
  }

  void watch_joints()
  {
    for (const sim::Entity joint : joints_)
    {
      watch(joint, ecm_);
    }
  }

  Pose pose(std::size_t link) const override
  {
    const auto found = sim::worldPose(link, ecm_);
    const auto & turn = found.Rot();
    return {{found.X(), found.Y(), found.Z()}, {turn.W(), {turn.X(), turn.Y(), turn.Z()}}};
  }

  JointMotion motion(std::size_t joint) const override
  {
    return motion_of(joint, ecm_).value_or(JointMotion{});
  }

  void push_link(std::size_t link, const Vector & force, const Vector & point) override
  {
    const auto frame = sim::worldPose(link, ecm_);
    const gz::math::Vector3d push(force.x, force.y, force.z), at(point.x, point.y, point.z);
    auto torque = (at - frame.Pos()).Cross(push);
    if (bullet_)
    {
      // gz-physics 7's bullet-featherstone takes a "world" torque in the link's principal axes.
      torque = (frame.Rot() * principal_axes_[link]).RotateVectorReverse(torque);
    }
    sim::Link(link).AddWorldWrench(ecm_, push, torque);
  }

  void push_joint(std::size_t joint, double force) override { add_force(joint, force, ecm_); }

  void turn_joint(std::size_t joint, double speed) override { set_velocity(joint, speed, ecm_); }

  std::string name;  // world/model

private:
  static sim::Entity required(sim::Entity entity, const std::string & part)
  {
    if (entity == sim::kNullEntity)
    {
      throw std::invalid_argument("The model has no \"" + part + "\".");
    }
    return entity;
  }

  sim::Model model_;
  Ecm & ecm_;
  bool bullet_;
  std::vector<sim::Entity> joints_;
  std::map<sim::Entity, gz::math::Quaterniond> principal_axes_;
};

class VehicleSystem : public sim::System,
                      public sim::ISystemConfigure,
                      public sim::ISystemConfigurePriority,
                      public sim::ISystemPreUpdate,
                      public sim::ISystemUpdate,
                      public sim::ISystemReset
{
public:
  // After the physics system, and before FmuActuators steps the tyres.
  PriorityType ConfigurePriority() override { return 50; }

  void Configure(
    const sim::Entity & entity, const std::shared_ptr<const sdf::Element> & sdf, Ecm &,
    sim::EventManager &) override
  {
    model_ = sim::Model(entity);
    sdf_ = sdf->Clone();
  }

  void PreUpdate(const sim::UpdateInfo & info, Ecm & ecm) override
  {
    if (sdf_)
    {
      load(std::exchange(sdf_, nullptr), ecm);
    }
    if (runs(info))
    {
      vehicle_->before_step(seconds(info.dt));
    }
  }

  void Update(const sim::UpdateInfo & info, Ecm &) override
  {
    if (runs(info))
    {
      vehicle_->after_step(info.simTime);
      for (SensorTopic & topic : topics_)
      {
        topic.publish_if_fresh();
      }
    }
  }

  void Reset(const sim::UpdateInfo &, Ecm &) override
  {
    if (vehicle_)
    {
      bodies_->watch_joints();
      vehicle_->reset();
    }
  }

private:
  bool runs(const sim::UpdateInfo & info) const
  {
    return vehicle_ && !info.paused && info.dt > Duration::zero();
  }

  /// At the first step, when the engine is chosen and FmuActuators has offered its joints.
  void load(const sdf::ElementConstPtr & sdf, Ecm & ecm)
  {
    try
    {
      bodies_.emplace(model_, ecm);
      const auto parts = [&](const std::string & kind) { return read_groups(sdf, kind); };
      vehicle_.emplace(parts, *bodies_, share_vehicle(bodies_->name));
      for (const auto & mounted : vehicle_->sensors())
      {
        topics_.emplace_back(mounted, node_);
      }
    }
    catch (const std::exception & error)
    {
      topics_.clear();
      vehicle_.reset();
      gzerr << "Vehicle: no tyres, springs or sensors. " << error.what() << std::endl;
    }
  }

  sim::Model model_;
  sdf::ElementPtr sdf_;  // until it is loaded
  std::optional<GazeboBodies> bodies_;
  std::optional<Vehicle> vehicle_;
  gz::transport::Node node_;
  std::vector<SensorTopic> topics_;
};

}  // namespace agribot_fmi_system

GZ_ADD_PLUGIN(
  agribot_fmi_system::VehicleSystem, gz::sim::System, gz::sim::ISystemConfigure,
  gz::sim::ISystemConfigurePriority, gz::sim::ISystemPreUpdate, gz::sim::ISystemUpdate,
  gz::sim::ISystemReset)
GZ_ADD_PLUGIN_ALIAS(agribot_fmi_system::VehicleSystem, "agribot_fmi_system::Vehicle")
