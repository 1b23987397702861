#include "agribot_fmi_system/flow_cylinder.hpp"

#include "../valve_fmu/cylinder.h"

namespace agribot_fmi_system
{
namespace
{

struct Entry
{
  HostParameter parameter;
  double Cylinder::* member;
};

// Python holds each to its own range; these bounds only keep nonsense out.
#define ENTRY(name) {{"cylinder." #name, "cylinder." #name, 0.0, 1e10}, &Cylinder::name},
constexpr Entry kEntries[] = {CYLINDER_PARAMETERS(ENTRY)};

}  // namespace

FlowCylinder::FlowCylinder(const Settings & settings)
: configured_(std::make_unique<Cylinder>()), now_(std::make_unique<Cylinder>())
{
  for (const auto & [parameter, member] : kEntries)
  {
    (*configured_).*member = settings.number(parameter.setting, parameter.low, parameter.high);
  }
}

FlowCylinder::~FlowCylinder() = default;

bool FlowCylinder::has(const std::string & name)
{
  for (const auto & entry : kEntries)
  {
    if (name == entry.parameter.name)
    {
      return true;
    }
  }
  return false;
}

void FlowCylinder::reset(const Parameters & parameters)
{
  for (const auto & [parameter, member] : kEntries)
  {
    (*now_).*member = parameter.in(parameters, (*configured_).*member);
  }
  if (!(now_->rod_diameter < now_->bore_diameter && now_->dead_volume * now_->bulk_modulus > 0.0))
  {
    throw FmuError(
      "cylinder.rod_diameter must be less than cylinder.bore_diameter, and its dead_volume and "
      "bulk_modulus more than 0.");
  }
  cylinder_initialise(now_.get());
}

double FlowCylinder::step(double flow, double position, double velocity, double step)
{
  // The far side returns what the piston would sweep, as through a matched spool.
  const double speed = flow / (flow > 0.0 ? now_->area_a : now_->area_b);
  const Port a{speed * now_->area_a, 0.0, 0.0}, b{-speed * now_->area_b, 0.0, 0.0};
  cylinder_step(now_.get(), a, b, position, velocity, step);
  return cylinder_torque(now_.get(), velocity);
}

double FlowCylinder::pressure_a() const { return now_->pressure_a; }

double FlowCylinder::pressure_b() const { return now_->pressure_b; }

void FlowCylinder::set_pressures(double a, double b)
{
  now_->pressure_a = a;
  now_->pressure_b = b;
}

}  // namespace agribot_fmi_system
