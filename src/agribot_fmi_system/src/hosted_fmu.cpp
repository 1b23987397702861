#include "agribot_fmi_system/hosted_fmu.hpp"

namespace agribot_fmi_system
{
namespace
{

bool flag(const Settings & settings, const std::string & key)
{
  const std::string text = settings.text(key, "false");
  if (text != "true" && text != "false")
  {
    throw std::invalid_argument(key + " is \"" + text + "\". It must be true or false.");
  }
  return text == "true";
}

bool is_structural(const Variable & variable)
{
  return variable.causality == "structuralParameter";
}
bool is_input(const Variable & variable) { return variable.causality == "input"; }
bool is_other(const Variable & variable) { return !is_structural(variable) && !is_input(variable); }

}  // namespace

HostedFmu::HostedFmu(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings)
: fmu_(std::move(fmu)),
  options_{flag(settings, "isolate"), flag(settings, "verbose")},
  reinstantiate_(flag(settings, "reinstantiate"))
{
  for (const auto & [name, text] : settings.below("parameter."))
  {
    if (fmu_->variable(name).is_number())
    {
      configured_.push_back({&fmu_->number(name), agribot_hardware::parse_number(name, text), ""});
    }
    else
    {
      configured_.push_back({&fmu_->variable(name), 0.0, text});
    }
    structural_ = structural_ || is_structural(*configured_.back().variable);
  }
  instance_ = FmuInstance::create(fmu_, options_);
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
      const double own = variable->from_si(number);
      instance_->set_numbers(*variable, &own);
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
  if (structural_)
  {
    instance_->configure(true);
    set(configured_, is_structural);
    instance_->configure(false);
  }
  set(configured_, is_other);
  set(values, is_other);
  instance_->enter_initialisation();
  set(configured_, is_input);
  set(values, is_input);
}

}  // namespace agribot_fmi_system
