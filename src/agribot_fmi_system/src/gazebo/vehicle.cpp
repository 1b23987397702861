// A gz-sim system for the robot that drives: tyres, springs and sensors. gazebo_vehicle.py writes
// its settings, and docs/field.md gives the models.

#include <gz/common/Console.hh>
#include <gz/plugin/Register.hh>
#include <gz/sim/System.hh>
#include <gz/sim/World.hh>
#include <gz/sim/components/PhysicsEnginePlugin.hh>

#include "params.hpp"
#include "running_gear.hpp"
#include "sensors.hpp"

namespace agribot_fmi_system
{

class Vehicle : public sim::System,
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
      load_or_log(ecm);
    }
    if (!shared_ || info.paused || info.dt <= Duration::zero())
    {
      return;
    }
    for (const auto & spring : springs_)
    {
      spring.push(ecm);
    }
    for (std::size_t index = 0; index < wheels_.size(); ++index)
    {
      wheels_[index].step(ecm, seconds(info.dt));
      if (index < shared_->wheel_commands.size())
      {
        wheels_[index].command(ecm, shared_->wheel_commands[index]);
      }
    }
  }

  void Update(const sim::UpdateInfo & info, Ecm & ecm) override
  {
    if (!shared_ || info.paused || info.dt <= Duration::zero())
    {
      return;
    }
    for (std::size_t index = 0; index < wheels_.size(); ++index)
    {
      shared_->wheel_angles[index] = wheels_[index].joint.position(ecm);
      shared_->wheel_speeds[index] = wheels_[index].joint.velocity(ecm);
      shared_->wheel_loads[index] = wheels_[index].load();
    }
    for (const auto & sensor : sensors_)
    {
      if (sensor->due(info.simTime))
      {
        sensor->update(info.simTime, sim::worldPose(body_, ecm), *shared_);
      }
    }
  }

  void Reset(const sim::UpdateInfo &, Ecm & ecm) override
  {
    for (auto & wheel : wheels_)
    {
      wheel.reset(ecm);
    }
    for (const auto & spring : springs_)
    {
      spring.joint.watch(ecm);
    }
    for (const auto & sensor : sensors_)
    {
      sensor->reset();
    }
  }

private:
  /// At the first step, when the engine is chosen and FmuActuators has offered its joints.
  void load_or_log(Ecm & ecm)
  {
    try
    {
      load(std::exchange(sdf_, nullptr), ecm);
    }
    catch (const std::exception & error)
    {
      gzerr << "Vehicle: no tyres, springs or sensors. " << error.what() << std::endl;
    }
  }

  void load(const sdf::ElementConstPtr & sdf, Ecm & ecm)
  {
    const sim::World world(sim::worldEntity(ecm));
    const std::string name = world.Name(ecm).value_or("") + "/" + model_.Name(ecm);
    const auto engine = ecm.ComponentData<components::PhysicsEnginePlugin>(world.Entity());
    const bool bullet = engine.value_or("").find("featherstone") != std::string::npos;
    const std::string body = read_params(sdf).text("body");
    body_ = required(model_.LinkByName(ecm, body), body);

    for (const auto & plane : read_groups(sdf, "ground"))
    {
      ground_.emplace(plane, read_groups(sdf, "wave"));
    }
    for (const auto & settings : read_groups(sdf, "wheel"))
    {
      auto & wheel =
        wheels_.emplace_back(model_, settings, ground_ ? &*ground_ : nullptr, bullet, ecm);
      wheel.steering = find_shared_joint(name + "/" + wheel.steering_joint);
    }
    for (const auto & settings : read_groups(sdf, "spring"))
    {
      springs_.emplace_back(model_, settings, ecm);
    }

    for (const auto & settings : read_groups(sdf, "truth"))
    {
      sensors_.push_back(std::make_unique<Truth>(settings, node_));
    }
    for (const auto & settings : read_groups(sdf, "gnss"))
    {
      sensors_.push_back(std::make_unique<Gnss>(settings, node_));
    }
    for (const auto & settings : read_groups(sdf, "imu"))
    {
      sensors_.push_back(
        std::make_unique<Imu>(settings, node_, world.Gravity(ecm).value_or(Vector::Zero)));
    }
    std::size_t index = 0;
    for (const auto & settings : read_groups(sdf, "torque"))
    {
      const auto joint = find_shared_joint(name + "/" + settings.text("joint"));
      sensors_.push_back(std::make_unique<SteeringTorque>(settings, node_, joint, index++));
    }

    shared_ = share_vehicle(name);
    shared_->wheel_angles = shared_->wheel_speeds = shared_->wheel_loads =
      SharedVehicle::Values(wheels_.size());
  }

  sim::Model model_;
  sdf::ElementPtr sdf_;  // until it is loaded
  sim::Entity body_ = sim::kNullEntity;
  std::optional<Ground> ground_;
  std::vector<Wheel> wheels_;
  std::vector<Spring> springs_;
  gz::transport::Node node_;
  std::vector<std::unique_ptr<Sensor>> sensors_;
  std::shared_ptr<SharedVehicle> shared_;
};

}  // namespace agribot_fmi_system

GZ_ADD_PLUGIN(
  agribot_fmi_system::Vehicle, gz::sim::System, gz::sim::ISystemConfigure,
  gz::sim::ISystemConfigurePriority, gz::sim::ISystemPreUpdate, gz::sim::ISystemUpdate,
  gz::sim::ISystemReset)
