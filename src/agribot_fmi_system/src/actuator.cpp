#include "agribot_fmi_system/actuator.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace agribot_fmi_system
{

Actuator::Actuator(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings)
: fmu_step_(settings.number("fmu_step", 0.0, 1.0, 0.0)),
  sign_(settings.text("reverse_output", "false") == "true" ? -1.0 : 1.0),
  hosted_(fmu, settings),
  command_(settings),
  lower_(settings.number("lower", -1e3, 1e3, -1e3)),
  upper_(settings.number("upper", lower_, 1e3, 1e3)),
  fmu_(std::move(fmu))
{
  bind_output(settings);
  bind_input(kDuty, settings, "variable.input", "actuatorInput");
  bind_input(kPosition, settings, "variable.position", "jointPosition");
  bind_input(kVelocity, settings, "variable.velocity", "jointVelocity");
  bind_input(kAcceleration, settings, "variable.acceleration", "jointAcceleration");
  if (cylinder_)
  {
    bind_input(kPressureA, settings, "variable.pressure_a", "pressureA");
    bind_input(kPressureB, settings, "variable.pressure_b", "pressureB");
  }
  bind_recorded(settings);
}

void Actuator::bind_output(const Settings & settings)
{
  const std::string kind = settings.text("output", "torque");
  if (kind == "torque")
  {
    output_name_ = settings.text("variable.torque", "jointTorque");
  }
  else if (kind == "flow")
  {
    kind_ = Kind::kFlow;
    output_name_ = settings.text("variable.flow", "valveFlow");
    cylinder_.emplace(settings);
  }
  else if (kind == "own_position")
  {
    kind_ = Kind::kPosition;
    output_name_ = settings.text("variable.own_position", "jointPosition");
  }
  else
  {
    throw std::invalid_argument(
      "output is \"" + kind + "\". It must be torque, flow or own_position.");
  }
  output_.add(fmu_->number(output_name_));
  if (const std::string start = settings.text("variable.start_position", ""); !start.empty())
  {
    start_position_ = &fmu_->number(start);
  }
}

void Actuator::bind_input(
  Signal signal, const Settings & settings, const char * key, const char * usual)
{
  const std::string name = settings.text(key, usual);
  const Variable * found = fmu_->find(name);
  if (signal == kDuty || name != usual || (found && found->causality == "input"))
  {
    input_signals_[inputs_.size()] = signal;
    inputs_.add(fmu_->number(name));
  }
}

void Actuator::bind_recorded(const Settings & settings)
{
  // Modelica names can hold commas, as in p[1,2].
  std::istringstream names(settings.text("record", ""));
  for (std::string name; std::getline(names >> std::ws, name, ';');)
  {
    const bool pressure = cylinder_ && (name == "pressureA" || name == "pressureB");
    if (pressure)
    {
      recorded_pressures_.emplace_back(
        recorded_names_.size(), name == "pressureA" ? kPressureA : kPressureB);
    }
    // The output keeps the place of a pressure, which read_recorded then fills in.
    recorded_.add(fmu_->number(pressure ? output_name_ : name));
    recorded_names_.push_back(name);
  }
}

bool Actuator::is_ours(const std::string & parameter) const
{
  return is_host_parameter(parameter) || (cylinder_ && FlowCylinder::has(parameter));
}

void Actuator::reset(double position, const Parameters & parameters)
{
  std::vector<HostedFmu::Value> values;
  for (const auto & [name, value] : parameters)
  {
    if (!is_ours(name))
    {
      const bool prefixed = name.rfind("fmu.", 0) == 0 && is_ours(name.substr(4));
      values.push_back({&fmu_->number(prefixed ? name.substr(4) : name), value, ""});
    }
  }
  if (start_position_)
  {
    values.push_back({start_position_, holds_load() ? sign_ * position : position, ""});
  }
  saved_.reset();
  command_.reset(parameters);
  Values signals{0.0, position};
  if (cylinder_)
  {
    cylinder_->reset(parameters);
    signals[kPressureA] = cylinder_->pressure_a();
    signals[kPressureB] = cylinder_->pressure_b();
  }
  hosted_.initialise(values);
  set_inputs(signals);
  hosted_.instance().exit_initialisation();
  time_ = Duration::zero();
  fmu_steps_ = 0;
  last_velocity_ = 0.0;
  if (holds_load())
  {
    read_output();
    followed_ = value_;
    target_ = position;
  }
}

inline void Actuator::set_inputs(const Values & signals)
{
  Values values;
  for (std::size_t i = 0; i < kSignals; ++i)
  {
    values[i] = signals[input_signals_[i]];
  }
  inputs_.write(hosted_.instance(), values.data());
}

inline void Actuator::advance(const Values & signals, double time, double step)
{
  set_inputs(signals);
  if (!hosted_.instance().do_step(time, step))
  {
    hosted_.instance().fail("a step: it asked to end the simulation");
  }
}

inline void Actuator::read_output()
{
  double value = 0.0;
  output_.read(hosted_.instance(), &value);
  if (!std::isfinite(value))
  {
    std::ostringstream message;
    message << fmu_->fact("name") << " returned " << (std::isnan(value) ? "NaN" : "infinity")
            << " for " << output_name_ << " at " << seconds(time_)
            << " s. Check its parameters, or try a smaller actuator.step.";
    throw FmuError(message.str());
  }
  value_ = sign_ * value;
}

/// Take the FMU's own steps until it has reached `end`. With a longer step than ours it runs ahead.
void Actuator::catch_up(Values signals, double end)
{
  const double start = seconds(time_), position = signals[kPosition];
  for (double time; (time = static_cast<double>(fmu_steps_) * fmu_step_) < end - 1e-4 * fmu_step_;)
  {
    signals[kPosition] = position + signals[kVelocity] * (time - start);
    advance(signals, time, fmu_step_);
    ++fmu_steps_;
  }
}

double Actuator::step(double duty, double position, double velocity, Duration step)
{
  const double h = seconds(step);
  Values signals{
    command_.step(duty, time_, step), position, velocity, (velocity - last_velocity_) / h};
  last_velocity_ = velocity;
  if (cylinder_)
  {
    signals[kPressureA] = cylinder_->pressure_a();
    signals[kPressureB] = cylinder_->pressure_b();
  }
  if (fmu_step_ > 0.0)
  {
    catch_up(signals, seconds(time_ + step));
  }
  else
  {
    advance(signals, seconds(time_), h);
  }
  time_ += step;
  read_output();
  if (kind_ == Kind::kTorque)
  {
    return value_;
  }
  return cylinder_ ? cylinder_->step(value_, position, velocity, h) : follow(position, h);
}

/// The joint moves by as much as the FMU's position does, from wherever it started, up to its
/// stops.
double Actuator::follow(double position, double step)
{
  // An FMU that has run ahead is met when the joint's time gets there.
  const double lead = std::max(static_cast<double>(fmu_steps_) * fmu_step_ - seconds(time_), 0.0);
  const double travel = (value_ - followed_) * step / (step + lead);
  followed_ += travel;
  target_ = std::clamp(target_ + travel, lower_, upper_);
  return (target_ - position) / step;
}

void Actuator::save()
{
  hosted_.instance().save_state();
  const double a = cylinder_ ? cylinder_->pressure_a() : 0.0;
  const double b = cylinder_ ? cylinder_->pressure_b() : 0.0;
  saved_ = Saved{time_, fmu_steps_, last_velocity_, value_, followed_, target_, a, b, command_};
}

void Actuator::restore()
{
  const Saved & saved = saved_.value();
  hosted_.instance().restore_state();
  time_ = saved.time;
  fmu_steps_ = saved.fmu_steps;
  last_velocity_ = saved.last_velocity;
  value_ = saved.value;
  followed_ = saved.followed;
  target_ = saved.target;
  command_ = saved.command;
  if (cylinder_)
  {
    cylinder_->set_pressures(saved.pressure_a, saved.pressure_b);
  }
}

void Actuator::read_recorded(double * values)
{
  if (recorded_.size())
  {
    recorded_.read(hosted_.instance(), values);
  }
  for (const auto & [place, port] : recorded_pressures_)
  {
    values[place] = port == kPressureA ? cylinder_->pressure_a() : cylinder_->pressure_b();
  }
}

}  // namespace agribot_fmi_system
