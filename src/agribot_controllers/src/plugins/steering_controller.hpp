#pragma once

#include <agribot_controllers/steering_parameters.hpp>
#include <array>
#include <controller_interface/chainable_controller_interface.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "agribot_controllers/steering_loop.hpp"
#include "plugins/queued_publisher.hpp"
#include "plugins/valve_controller.hpp"

namespace agribot_controllers
{

/// Runs control laws under ros2_control. A plugin adds only how its files become laws.
class SteeringController
: public ValveController<controller_interface::ChainableControllerInterface>
{
public:
  controller_interface::InterfaceConfiguration state_interface_configuration() const override;

protected:
  /// `file` is empty where the user has named none.
  virtual std::unique_ptr<ControlLaw> load(const std::string & file, std::size_t size) = 0;
  virtual bool wants_shadow() const { return false; }

  void declare_parameters() override;

private:
  using Result = controller_interface::return_type;

  /// The joints that share a file, and run as one batch.
  struct Group
  {
    std::unique_ptr<ControlLaw> law;
    SteeringLoop loop;
    std::vector<double> duty;
  };

  struct Joint
  {
    std::string name;
    Range range;
    std::size_t group = 0;
    std::size_t row = 0;
    std::size_t first_state = 0;
    /// Position, velocity and applied duty, as last read.
    std::array<double, 3> state{};
    std::size_t state_count = 0;
    /// NaN while the joint is only held.
    double reference = kUnknown;
    /// What another controller asks for in this cycle, or NaN.
    double offered = kUnknown;
    double duty = 0.0;
    /// Messages that came before this were meant for another controller, or for none.
    Instant listening_since{};
    hardware_interface::CommandInterface::SharedPtr input;
  };

  void prepare() override;
  void load_groups(const steering_parameters::Params & parameters);
  void set_ranges(const steering_parameters::Params & parameters);
  Reader reference_reader() const;
  void restart() override;

  std::vector<hardware_interface::CommandInterface::SharedPtr> on_export_reference_interfaces_list()
    override;
  Result update_reference_from_subscribers(const rclcpp::Time &, const rclcpp::Duration &) override;
  Result update_and_write_commands(const rclcpp::Time & time, const rclcpp::Duration &) override;

  void follow(Joint & joint, double angle);
  void take_over(double time);
  void follow_offers();
  void gather_references(double time);
  void measure();
  bool step(Group & group);

  std::unique_ptr<steering_parameters::ParamListener> parameters_;
  std::vector<Group> groups_;
  std::vector<Joint> joints_;
  std::vector<std::string> state_names_;
  std::unique_ptr<QueuedPublisher<JointState>> publisher_;
  std::uint64_t cycles_ = 0;
  bool shadow_ = false;
  /// The newest reference that did not come by topic was out of range.
  bool refusing_ = false;
};

}  // namespace agribot_controllers
