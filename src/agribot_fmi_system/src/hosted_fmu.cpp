#include "agribot_fmi_system/hosted_fmu.hpp"

#include <algorithm>

namespace agribot_fmi_system
{
namespace
{

bool is_structural(const Variable & variable)
{
  return variable.causality == "structuralParameter";
}
bool is_input(const Variable & variable) { return variable.causality == "input"; }
bool is_other(const Variable & variable) { return !is_structural(variable) && !is_input(variable); }

}  // namespace

HostedFmu::HostedFmu(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings)
: fmu_(std::move(fmu)),
  options_{settings.flag("isolate"), settings.flag("verbose")},
  reinstantiate_(settings.flag("reinstantiate"))
{
  instance_ = FmuInstance::create(fmu_, options_);
}

std::vector<HostedFmu::Value> HostedFmu::configured(
  const PreparedFmu & fmu, const Settings & settings)
{
  std::vector<Value> values;
  for (const auto & [name, text] : settings.below("parameter."))
  {
    if (fmu.variable(name).is_number())
    {
      values.push_back({&fmu.number(name), agribot_hardware::parse_number(name, text), ""});
    }
    else
    {
      values.push_back({&fmu.variable(name), 0.0, text});
    }
  }
  return values;
}

void HostedFmu::restart()
{
  if (instance_ && !reinstantiate_ && !instance_->fatal())
  {
    const bool healthy = !instance_->failed();
    try
    {
      return instance_->reset();
    }
    catch (const FmuError &)
    {
      // No flag says that an FMU cannot reset. One that refuses is not asked again.
      reinstantiate_ = healthy;
    }
  }
  instance_.reset();  // first: it may hold a licence, or be the only instance allowed
  instance_ = FmuInstance::create(fmu_, options_);
}

void HostedFmu::set(const std::vector<Value> & values, bool (*wanted)(const Variable &))
{
  for (const auto & [variable, number, text] : values)
  {
    if (wanted(*variable) && variable->is_number())
    {
      const double converted = variable->from_si(number);
      instance_->set_numbers(*variable, &converted);
    }
    else if (wanted(*variable))
    {
      instance_->set_text(*variable, text);
    }
  }
}

void HostedFmu::initialise(const std::vector<Value> & values)
{
  if (used_)
  {
    restart();
  }
  used_ = true;
  const auto structural = [](const Value & value) { return is_structural(*value.variable); };
  if (std::any_of(values.begin(), values.end(), structural))
  {
    instance_->configure(true);
    set(values, is_structural);
    instance_->configure(false);
  }
  set(values, is_other);
  instance_->enter_initialisation();
  set(values, is_input);
}

}  // namespace agribot_fmi_system
