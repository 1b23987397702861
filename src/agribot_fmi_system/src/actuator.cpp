#include "agribot_fmi_system/actuator.hpp"

#include <cmath>
#include <sstream>

namespace agribot_fmi_system
{

Actuator::Actuator(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings)
: fmu_(std::move(fmu)),
  instance_(FmuInstance::create(fmu_)),
  parameters_(settings.below("parameter.")),
  command_(settings),
  torque_name_(settings.text("variable.torque", "jointTorque")),
  torque_reference_(real(torque_name_))
{
  bind_input(kDuty, settings, "variable.input", "actuatorInput");
  bind_input(kPosition, settings, "variable.position", "jointPosition");
  bind_input(kVelocity, settings, "variable.velocity", "jointVelocity");
  bind_input(kAcceleration, settings, "variable.acceleration", "jointAcceleration");

  // Modelica names can hold commas, as in p[1,2].
  std::istringstream names(settings.text("record", ""));
  for (std::string name; std::getline(names >> std::ws, name, ';');)
  {
    recorded_references_.push_back(real(name));
    recorded_names_.push_back(name);
  }
}

std::uint32_t Actuator::real(const std::string & name) const
{
  const Variable & variable = fmu_->variable(name);
  if (variable.type != "Real" && variable.type != "Float64")
  {
    throw FmuError(
      fmu_->fact("name") + ": " + name + " is " + variable.type + ". It must be Real or Float64.");
  }
  return variable.reference;
}

void Actuator::bind_input(
  Signal signal, const Settings & settings, const char * key, const char * usual)
{
  const std::string name = settings.text(key, usual);
  if (signal == kDuty || name != usual || fmu_->find(name))
  {
    input_references_[inputs_] = real(name);
    input_signals_[inputs_++] = signal;
  }
}

void Actuator::set_inputs(const std::array<double, kSignals> & signals)
{
  std::array<double, kSignals> values;
  for (std::size_t i = 0; i < kSignals; ++i)
  {
    values[i] = signals[input_signals_[i]];
  }
  instance_->set_reals(input_references_.data(), inputs_, values.data());
}

void Actuator::reset(double position, const Parameters & parameters)
{
  if (used_)
  {
    instance_->reset();
  }
  used_ = true;
  for (const auto & [name, text] : parameters_)
  {
    const Variable & variable = fmu_->variable(name);
    if (variable.type == "String")
    {
      instance_->set_text(variable, text);
    }
    else
    {
      instance_->set_number(variable, agribot_hardware::parse_number(name, text));
    }
  }
  for (const auto & [name, value] : parameters)
  {
    if (!is_host_parameter(name))
    {
      const bool prefixed = name.rfind("fmu.", 0) == 0 && is_host_parameter(name.substr(4));
      instance_->set_number(fmu_->variable(prefixed ? name.substr(4) : name), value);
    }
  }
  command_.reset(parameters);
  instance_->enter_initialisation();
  set_inputs({0.0, position, 0.0, 0.0});
  instance_->exit_initialisation();
  time_ = Duration::zero();
  last_velocity_ = 0.0;
}

double Actuator::step(double duty, double position, double velocity, Duration step)
{
  duty = command_.step(duty, time_, step);
  set_inputs({duty, position, velocity, (velocity - last_velocity_) / seconds(step)});
  last_velocity_ = velocity;
  instance_->do_step(seconds(time_), seconds(step));
  time_ += step;
  double torque = 0.0;
  instance_->get_reals(&torque_reference_, 1, &torque);
  if (!std::isfinite(torque))
  {
    std::ostringstream message;
    message << fmu_->fact("name") << " returned " << (std::isnan(torque) ? "NaN" : "infinity")
            << " for " << torque_name_ << " at " << seconds(time_)
            << " s. Check its parameters, or try a smaller actuator.step.";
    throw FmuError(message.str());
  }
  return torque;
}

void Actuator::read_recorded(double * values)
{
  if (!recorded_references_.empty())
  {
    instance_->get_reals(recorded_references_.data(), recorded_references_.size(), values);
  }
}

}  // namespace agribot_fmi_system
