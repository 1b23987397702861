#include <agribot_controllers/pid_parameters.hpp>
#include <pluginlib/class_list_macros.hpp>

#include "files/pid_file.hpp"
#include "plugins/steering_controller.hpp"

namespace agribot_controllers
{

class PidController : public SteeringController
{
  static PidValues values_of(const pid_parameters::Params & gains)
  {
    return {
      {"control_rate", gains.control_rate},
      {"kp", gains.kp},
      {"ki", gains.ki},
      {"kd", gains.kd},
      {"derivative_filter", gains.derivative_filter},
      {"integral_limit", gains.integral_limit},
      {"dead_band_positive", gains.dead_band_positive},
      {"dead_band_negative", gains.dead_band_negative},
      {"dead_band_ramp", gains.dead_band_ramp},
      {"tolerance", gains.tolerance}};
  }

  void declare_parameters() override
  {
    SteeringController::declare_parameters();
    allow_whole_numbers(
      *get_node(), [keys = values_of(pid_parameters::Params())](const std::string & name)
      { return keys.count(name) != 0; });
    gains_ = std::make_unique<pid_parameters::ParamListener>(get_node());
  }

  std::unique_ptr<ControlLaw> load(const std::string & file, std::size_t size) override
  {
    if (!file.empty())
    {
      return make_pid(read_pid(file), size, file);
    }
    const auto gains = gains_->get_params();
    if (gains.format == 0 || std::isnan(gains.control_rate) || std::isnan(gains.kp))
    {
      throw std::runtime_error(
        "There is no PID to run. Set the parameter file, or at least format, control_rate and kp.");
    }
    PidValues values = values_of(gains);
    values["format"] = static_cast<double>(gains.format);
    return make_pid(values, size, "The PID's parameters");
  }

  std::unique_ptr<pid_parameters::ParamListener> gains_;
};

}  // namespace agribot_controllers

PLUGINLIB_EXPORT_CLASS(
  agribot_controllers::PidController, controller_interface::ChainableControllerInterface)
