// The rig as ros2_control hardware: an FMU and a one-axis load for each joint.

#include <algorithm>
#include <pluginlib/class_list_macros.hpp>

#include "agribot_fmi_system/rig.hpp"
#include "simulated_system.hpp"

namespace agribot_fmi_system
{

class FmuSystem : public SimulatedSystem<hardware_interface::SystemInterface, RigAxis>
{
  void open_joints() override
  {
    cycle_ = Duration(std::chrono::seconds(1)) / info_.rw_rate;
    adopt([this](std::size_t joint) { return make_axis(joint); });
  }

  std::shared_ptr<RigAxis> make_axis(std::size_t joint)
  {
    Settings given = port().settings(joint);
    // With one seed, all sensors would have the same noise.
    given.fill_from({{"seed", std::to_string(joint)}});
    given.fill_from({{"machine", std::to_string(reinterpret_cast<std::uintptr_t>(this))}});
    given.fill_from(open_prepared_fmu(given.text("fmu"))->settings());
    Settings::Values values = given.below("");
    std::string & record = values["record"];
    for (const auto & name : port().extra_states(joint))
    {
      if ((";" + record + ";").find(";" + name + ";") == std::string::npos)
      {
        record += (record.empty() ? "" : ";") + name;
      }
    }
    auto axis = std::make_shared<RigAxis>(Settings(values));
    // Whole nanoseconds leave a small rest at rates such as 30 Hz.
    const Duration rest = cycle_ % axis->step();
    if (std::min(rest, axis->step() - rest) > cycle_ / 100000)
    {
      throw std::invalid_argument(
        "A cycle at " + std::to_string(info_.rw_rate) + " Hz is no whole number of " +
        given.text("step", "0.001") +
        " s steps. Change the manager's update_rate or <param name=\"step\">.");
    }
    axis->reset(axis->nominal(given.number("initial_position", -1e3, 1e3, 0.0)));
    return axis;
  }

  void sample_joints(const rclcpp::Duration & period) override
  {
    // A whole cycle whatever the loop's jitter, so that runs repeat; none while the clock stands.
    const Duration cycle = period.nanoseconds() > 0 ? cycle_ : Duration::zero();
    const auto steps = [&](const auto & axis) { return (cycle + axis->step() / 2) / axis->step(); };
    // In turn, since joints may share an FMU.
    for (Duration::rep done = 0, most = 1; done < most; ++done)
    {
      for (std::size_t joint = 0; joint < axes_.size(); ++joint)
      {
        most = std::max(most, steps(axes_[joint]));
        if (done < steps(axes_[joint]))
        {
          call_fmu(joint, [&] { axes_[joint]->advance(); });
        }
      }
    }
    for (std::size_t joint = 0; joint < axes_.size(); ++joint)
    {
      RigAxis & axis = *axes_[joint];
      sample(joint, seconds(axis.step()) * static_cast<double>(steps(axes_[joint])));
      if (failed(joint))
      {
        axis.move_to(axis.position(), 0.0);
      }
    }
  }

  Duration cycle_{0};
};

}  // namespace agribot_fmi_system

PLUGINLIB_EXPORT_CLASS(agribot_fmi_system::FmuSystem, hardware_interface::SystemInterface)
