#include "agribot_fmi_system/fmu_run.hpp"

namespace agribot_fmi_system
{

FmuRun::FmuRun(const std::string & folder, const Names & inputs, const Names & outputs)
: fmu_(open_prepared_fmu(folder)), instance_(FmuInstance::create(fmu_))
{
  for (const auto & name : inputs)
  {
    inputs_.push_back(&fmu_->variable(name));
  }
  for (const auto & name : outputs)
  {
    outputs_.push_back(&fmu_->variable(name));
  }
}

std::size_t FmuRun::width(const Variables & variables)
{
  std::size_t total = 0;
  for (const Variable * variable : variables)
  {
    total += variable->size;
  }
  return total;
}

void FmuRun::write(const double * inputs)
{
  for (const Variable * variable : inputs_)
  {
    instance_->set_numbers(*variable, inputs);
    inputs += variable->size;
  }
}

void FmuRun::read(double * outputs)
{
  *outputs++ = time_;
  for (const Variable * variable : outputs_)
  {
    instance_->get_numbers(*variable, outputs);
    outputs += variable->size;
  }
}

void FmuRun::start(const double * inputs, double * outputs)
{
  instance_->enter_initialisation();
  write(inputs);
  instance_->exit_initialisation();
  read(outputs);
}

std::size_t FmuRun::advance(
  const double * times, std::size_t count, const double * inputs, double * outputs)
{
  const std::size_t in = input_width(), out = output_width();
  std::size_t row = 0;
  for (; row < count && !ended_; ++row)
  {
    write(inputs + row * in);
    ended_ = !instance_->do_step(time_, times[row] - time_);
    time_ = ended_ ? instance_->end_time() : times[row];
    read(outputs + row * out);
  }
  return row;
}

}  // namespace agribot_fmi_system
