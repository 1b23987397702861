#include "agribot_fmi_system/actuator.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "flow_cylinder.hpp"

namespace agribot_fmi_system
{

Actuator::Actuator(
  std::shared_ptr<const PreparedFmu> fmu, HostParameters & host, const Shaft & shaft,
  const LoggedInputs & logged)
: host_(host),
  shaft_(shaft),
  sign_(host.settings().flag("reverse_output") ? -1.0 : 1.0),
  command_(host),
  lower_(host.settings().number("lower", -1e3, 1e3, -1e3)),
  upper_(host.settings().number("upper", lower_, 1e3, 1e3)),
  fmu_(std::move(fmu)),
  configured_(HostedFmu::configured(*fmu_, host.settings()))
{
  const Settings & settings = host.settings();
  group_ = find_group(fmu_, settings);
  bind_output(settings);
  if (kind_ == Kind::kFlow)
  {
    cylinder_ = std::make_unique<FlowCylinder>(host);
  }
  for (const auto & [variable, value] : logged.feeds())
  {
    fed_.add(fmu_->number(variable));
    feeds_.push_back(value);
  }
  fed_values_.resize(feeds_.size());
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
  for (const Actuator * other : group_->members)
  {
    if (other->inputs_.front().reference == inputs_.front().reference)
    {
      throw std::invalid_argument(
        "Two joints that share an FMU have the same input. Prepare it for each with --joint.");
    }
  }
  group_->members.push_back(this);
  group_->started = false;
}

Actuator::~Actuator()
{
  auto & members = group_->members;
  members.erase(std::find(members.begin(), members.end(), this));
}

void Actuator::bind_output(const Settings & settings)
{
  const std::string kind = settings.text("output", "torque");
  if (kind != "torque" && kind != "flow" && kind != "own_position")
  {
    throw std::invalid_argument(
      "output is \"" + kind + "\". It must be torque, flow or own_position.");
  }
  kind_ = kind == "torque" ? Kind::kTorque : kind == "flow" ? Kind::kFlow : Kind::kPosition;
  constexpr std::array usual_names{"jointTorque", "valveFlow", "jointPosition"};  // by Kind
  output_name_ = settings.text("variable." + kind, usual_names[static_cast<std::size_t>(kind_)]);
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

double Actuator::optional_value(const char * name) const
{
  double value = 0.0;
  if (fmu_->find(name))
  {
    Signals signal;
    signal.add(fmu_->number(name));
    signal.read(group_->hosted.instance(), &value);
  }
  return value;
}

Duration Actuator::hold() const
{
  return Duration(kind_ == Kind::kTorque ? std::llround(1e9 * group_->fmu_step) : 0);
}

void Actuator::reset(const Parameters & parameters)
{
  parameters_ = parameters;
  just_reset_ = true;
  group_->started = false;
  // Otherwise the last member's reset does it, or the FMU's next use.
  const auto & members = group_->members;
  if (std::all_of(members.begin(), members.end(), [](auto * each) { return each->just_reset_; }))
  {
    start();
  }
}

void Actuator::start()
{
  FmuGroup & group = *group_;
  const HangWatch::Call call(group.watch, "starting");
  std::vector<HostedFmu::Value> values;
  for (const Actuator * member : group.members)
  {
    values.insert(values.end(), member->configured_.begin(), member->configured_.end());
  }
  std::for_each(
    group.members.rbegin(), group.members.rend(), [&](auto * each) { each->prepare(values); });
  group.hosted.initialise(values);
  for (Actuator * member : group.members)
  {
    member->set_inputs(0.0);
  }
  group.hosted.instance().exit_initialisation();
  group.time = Duration::zero();
  group.fmu_steps = 0;
  group.failure.clear();
  for (Actuator * member : group.members)
  {
    if (member->holds_load())
    {
      member->read_output();
      member->followed_ = member->value_;
    }
    member->impedance_ = member->cylinder_ ? member->cylinder_->impedance()
                                           : Impedance{
                                               member->optional_value("jointStiffness"),
                                               member->optional_value("jointDamping")};
  }
  group.started = true;
}

/// Put this joint at time zero, and add what the FMU must be told of its episode.
void Actuator::prepare(std::vector<HostedFmu::Value> & values)
{
  for (const auto & [name, value] : parameters_)
  {
    if (!host_.has(name))
    {
      const bool prefixed = name.rfind("fmu.", 0) == 0 && host_.has(name.substr(4));
      values.push_back({&fmu_->number(prefixed ? name.substr(4) : name), value, ""});
    }
  }
  target_ = shaft_.position;
  if (start_position_)
  {
    values.push_back({start_position_, holds_load() ? sign_ * target_ : target_, ""});
  }
  if (shaft_.holding_torque != 0.0 && fmu_->find("holdingTorque"))
  {
    values.push_back({&fmu_->number("holdingTorque"), sign_ * shaft_.holding_torque, ""});
  }
  saved_.reset();
  command_.reset();
  time_ = Duration::zero();
  signals_ = {0.0, shaft_.position};
  if (cylinder_)
  {
    cylinder_->reset(shaft_.holding_torque);
    signals_[kPressureA] = cylinder_->pressure_a;
    signals_[kPressureB] = cylinder_->pressure_b;
  }
}

inline void Actuator::sense(Duration step)
{
  just_reset_ = false;
  signals_[kDuty] = command_.step(shaft_.duty, group_->time, step);
  signals_[kPosition] = shaft_.position;
  signals_[kAcceleration] = (shaft_.velocity - signals_[kVelocity]) / seconds(step);
  signals_[kVelocity] = shaft_.velocity;
  if (cylinder_)
  {
    signals_[kPressureA] = cylinder_->pressure_a;
    signals_[kPressureB] = cylinder_->pressure_b;
  }
}

[[gnu::noinline]] void Actuator::feed()
{
  std::transform(feeds_.begin(), feeds_.end(), fed_values_.begin(), [](auto * at) { return *at; });
  fed_.write(group_->hosted.instance(), fed_values_.data());
}

/// With the position that the joint will have `ahead` seconds from now.
[[gnu::always_inline]] inline void Actuator::set_inputs(double ahead)
{
  Values signals = signals_, values;
  signals[kPosition] += signals[kVelocity] * ahead;
  for (std::size_t i = 0; i < kSignals; ++i)
  {
    values[i] = signals[input_signals_[i]];
  }
  inputs_.write(group_->hosted.instance(), values.data());
  if (!feeds_.empty())
  {
    feed();
  }
}

[[gnu::always_inline]] inline void Actuator::do_step(double time, double step, double ahead)
{
  for (Actuator * member : group_->members)
  {
    member->set_inputs(ahead);
  }
  if (!group_->hosted.instance().do_step(time, step))
  {
    group_->hosted.instance().fail("a step: it asked to end the simulation");
  }
}

[[gnu::always_inline]] inline void Actuator::advance_group(Duration step)
{
  FmuGroup & group = *group_;
  if (!group.failure.empty())
  {
    throw FmuError(group.failure);
  }
  for (Actuator * member : group.members)
  {
    member->sense(step);
  }
  const double start = seconds(group.time), fmu_step = group.fmu_step;
  try
  {
    if (fmu_step > 0.0)
    {
      // With a longer step than ours, the FMU runs ahead.
      const double end = seconds(group.time + step) - 1e-4 * fmu_step;
      for (double time; (time = static_cast<double>(group.fmu_steps) * fmu_step) < end;)
      {
        do_step(time, fmu_step, time - start);
        ++group.fmu_steps;
      }
    }
    else
    {
      do_step(start, seconds(step), 0.0);
    }
  }
  catch (const FmuError & error)
  {
    group.failure = error.what();
    throw;
  }
  group.time += step;
}

[[gnu::always_inline]] inline void Actuator::read_output()
{
  double value = 0.0;
  output_.read(group_->hosted.instance(), &value);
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

double Actuator::step(Duration step)
{
  if (!group_->started)
  {
    start();
  }
  const HangWatch::Call call(group_->watch, "taking a step");
  if (time_ >= group_->time)
  {
    advance_group(step);
  }
  time_ += step;
  read_output();
  if (kind_ == Kind::kTorque)
  {
    return value_;
  }
  const double h = seconds(step);
  return cylinder_ ? cylinder_->step(value_, shaft_.position, shaft_.velocity, h) : follow(h);
}

/// The joint moves by as much as the FMU's position does, from wherever it started, up to its
/// stops.
double Actuator::follow(double step)
{
  // An FMU that has run ahead is met when the joint's time gets there.
  const double reached = static_cast<double>(group_->fmu_steps) * group_->fmu_step;
  const double lead = std::max(reached - seconds(time_), 0.0);
  const double travel = (value_ - followed_) * step / (step + lead);
  followed_ += travel;
  target_ = std::clamp(target_ + travel, lower_, upper_);
  return (target_ - shaft_.position) / step;
}

void Actuator::save()
{
  if (group_->members.size() > 1)
  {
    throw std::logic_error("One joint cannot save the state of an FMU that others are using.");
  }
  group_->hosted.instance().save_state();
  const double a = cylinder_ ? cylinder_->pressure_a : 0.0;
  const double b = cylinder_ ? cylinder_->pressure_b : 0.0;
  saved_ = Saved{time_, group_->fmu_steps, signals_[kVelocity], value_, followed_, target_, a,
                 b,     command_};
}

void Actuator::restore()
{
  const Saved & saved = saved_.value();
  group_->hosted.instance().restore_state();
  time_ = group_->time = saved.time;
  group_->fmu_steps = saved.fmu_steps;
  group_->failure.clear();
  signals_[kVelocity] = saved.last_velocity;
  value_ = saved.value;
  followed_ = saved.followed;
  target_ = saved.target;
  command_ = saved.command;
  if (cylinder_)
  {
    cylinder_->pressure_a = saved.pressure_a;
    cylinder_->pressure_b = saved.pressure_b;
  }
}

void Actuator::read_recorded(double * values)
{
  if (!group_->started)
  {
    start();
  }
  if (recorded_.size())
  {
    recorded_.read(group_->hosted.instance(), values);
  }
  for (const auto & [place, port] : recorded_pressures_)
  {
    values[place] = port == kPressureA ? cylinder_->pressure_a : cylinder_->pressure_b;
  }
}

}  // namespace agribot_fmi_system
