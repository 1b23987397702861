// A gz-sim system that steps an FMU for each listed joint of its model. See docs/gazebo.md.

#include <gz/msgs/double.pb.h>

#include <atomic>
#include <cmath>
#include <gz/common/Console.hh>
#include <gz/plugin/Register.hh>
#include <gz/sim/Model.hh>
#include <gz/sim/System.hh>
#include <gz/sim/components/JointPositionReset.hh>
#include <gz/sim/components/JointVelocityReset.hh>
#include <gz/sim/components/Name.hh>
#include <gz/transport/Node.hh>
#include <list>

#include "joints.hpp"
#include "params.hpp"

namespace agribot_fmi_system
{
namespace
{

/// Adds the wall time of a scope to a total.
class Stopwatch
{
public:
  explicit Stopwatch(Duration & total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }

private:
  Duration & total_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct DrivenJoint
{
  std::shared_ptr<SharedJoint> axis;
  std::vector<sim::Entity> entities;  // one for each of its bodies

  // Only for a joint that takes its duty from a topic.
  bool listens = false;
  std::atomic<double> duty{0.0};
  std::atomic<bool> heard{false};
  double timeout = 0.0, silence = 0.0;
};

}  // namespace

class FmuActuators : public sim::System,
                     public sim::ISystemConfigure,
                     public sim::ISystemConfigurePriority,
                     public sim::ISystemPreUpdate,
                     public sim::ISystemUpdate,
                     public sim::ISystemReset
{
public:
  // After the physics system, so that Update sees the new state, and after whoever sets a duty.
  PriorityType ConfigurePriority() override { return 100; }

  void Configure(
    const sim::Entity & entity, const std::shared_ptr<const sdf::Element> & sdf, Ecm & ecm,
    sim::EventManager &) override
  {
    for (auto element = sdf->FindElement("joint"); element;
         element = element->GetNextElement("joint"))
    {
      const auto name = element->Get<std::string>("name");
      try
      {
        add_joint(sim::Model(entity), name, read_params(element), ecm);
      }
      catch (const std::exception & error)
      {
        gzerr << "FmuActuators: joint " << name << " is not driven. " << error.what() << std::endl;
      }
    }
  }

  void PreUpdate(const sim::UpdateInfo & info, Ecm & ecm) override
  {
    if (info.paused || info.dt <= Duration::zero())
    {
      return;
    }
    for (auto & joint : joints_)
    {
      const Stopwatch stopwatch(joint.axis->busy);
      if (joint.axis->take_reset())
      {
        place(joint, ecm);
      }
      if (joint.listens)
      {
        joint.silence = joint.heard.exchange(false) ? 0.0 : joint.silence + seconds(info.dt);
        joint.axis->command(joint.silence > joint.timeout ? 0.0 : joint.duty.load());
      }
      push(joint, info.dt, ecm);
    }
  }

  void Update(const sim::UpdateInfo & info, Ecm & ecm) override
  {
    for (auto & joint : joints_)
    {
      const Stopwatch stopwatch(joint.axis->busy);
      joint.axis->time = info.simTime;
      for (std::size_t index = 0; index < joint.entities.size() && !info.paused; ++index)
      {
        JointMotion & motion = joint.axis->bodies[index].motion;
        motion = motion_of(joint.entities[index], ecm).value_or(motion);
      }
      joint.axis->moved();
    }
  }

  void Reset(const sim::UpdateInfo &, Ecm &) override
  {
    for (auto & joint : joints_)
    {
      joint.duty = 0.0;
      guarded(*joint.axis, [&] { start(*joint.axis); });
    }
  }

private:
  void add_joint(
    const sim::Model & model, const std::string & name, Settings settings, const Ecm & ecm)
  {
    const auto find = [&](const std::string & joint_name)
    {
      const sim::Entity found = model.JointByName(ecm, joint_name);
      if (found == sim::kNullEntity)
      {
        throw std::invalid_argument("The model has no such joint: " + joint_name + ".");
      }
      return found;
    };
    std::vector<sim::Entity> entities{find(name)};
    const std::string world = ecm.Component<components::Name>(sim::worldEntity(ecm))->Data();
    const double timeout = settings.number("timeout", 0.0, 1e9, 0.5);
    const std::string machine = world + "/" + model.Name(ecm);
    settings.fill_from({{"machine", machine}});
    const auto axis = share_joint(machine + "/" + name, settings);
    while (entities.size() < axis->bodies.size())
    {
      entities.push_back(find(axis->bodies[entities.size()].name));
    }
    start(*axis);

    DrivenJoint & joint = joints_.emplace_back();
    joint.axis = axis;
    joint.entities = entities;
    joint.timeout = timeout;
    const std::string topic = settings.text("topic", "");
    joint.listens = !topic.empty();
    const std::function<void(const gz::msgs::Double &)> hear = [&joint](const auto & message)
    {
      joint.duty = message.data();
      joint.heard = true;
    };
    if (joint.listens && !node_.Subscribe(topic, hear))
    {
      gzerr << "FmuActuators: \"" << topic << "\" is not a valid topic." << std::endl;
    }
  }

  static void start(SharedJoint & axis)
  {
    axis.reset(axis.nominal(axis.settings().number("initial_position", -1e3, 1e3, 0.0)));
  }

  static void place(const DrivenJoint & joint, Ecm & ecm)
  {
    for (std::size_t index = 0; index < joint.entities.size(); ++index)
    {
      const sim::Entity entity = joint.entities[index];
      const double position = joint.axis->bodies[index].motion.position;
      ecm.SetComponentData<components::JointPositionReset>(entity, {position});
      ecm.SetComponentData<components::JointVelocityReset>(entity, {0.0});
      watch(entity, ecm);
    }
  }

  static void push(const DrivenJoint & joint, Duration step, Ecm & ecm)
  {
    SharedJoint & axis = *joint.axis;
    if (axis.error.empty())
    {
      guarded(axis, [&] { axis.push(step); });
    }
    const auto apply = axis.is_kinematic() ? set_velocity : add_force;
    for (std::size_t index = 0; index < joint.entities.size(); ++index)
    {
      apply(joint.entities[index], axis.error.empty() ? axis.bodies[index].effort : 0.0, ecm);
    }
  }

  template <typename Action>
  static void guarded(SharedJoint & axis, Action action)
  {
    try
    {
      action();
    }
    catch (const std::exception & error)
    {
      axis.error = error.what();
      if (axis.settings().text("log_errors", "true") == "true")
      {
        gzerr << "FmuActuators: " << axis.error << std::endl;
      }
    }
  }

  std::list<DrivenJoint> joints_;
  gz::transport::Node node_;  // last, so that its callbacks end before the joints do
};

}  // namespace agribot_fmi_system

GZ_ADD_PLUGIN(
  agribot_fmi_system::FmuActuators, gz::sim::System, gz::sim::ISystemConfigure,
  gz::sim::ISystemConfigurePriority, gz::sim::ISystemPreUpdate, gz::sim::ISystemUpdate,
  gz::sim::ISystemReset)
