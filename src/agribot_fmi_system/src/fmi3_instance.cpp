#include <fmi3FunctionTypes.h>

#include <cmath>
#include <type_traits>

#include "agribot_fmi_system/fmu_instance.hpp"

#define FMI(name) fmu_->function<name##TYPE>(#name)

namespace agribot_fmi_system
{
namespace
{

void keep_log(fmi3InstanceEnvironment instance, fmi3Status status, fmi3String, fmi3String message)
{
  if (instance && message && status != fmi3OK)
  {
    static_cast<FmuInstance *>(instance)->note(message);
  }
}

class Fmi3Instance final : public FmuInstance
{
public:
  explicit Fmi3Instance(std::shared_ptr<const PreparedFmu> fmu)
  : FmuInstance(std::move(fmu)),
    token_(fmu_->fact("token")),
    resources_(fmu_->folder() + "/resources/")
  {
    // No event mode and no early return: the FMU handles its own events within a step.
    instance_ = FMI(fmi3InstantiateCoSimulation)(
      "actuator", token_.c_str(), resources_.c_str(), false, false, false, false, nullptr, 0,
      static_cast<FmuInstance *>(this), keep_log, nullptr);
    if (!instance_)
    {
      fail("fmi3InstantiateCoSimulation");
    }
  }

  ~Fmi3Instance() override
  {
    if (!fatal_)
    {
      free_(instance_);
    }
  }

  void reset() override { check(FMI(fmi3Reset)(instance_), "fmi3Reset"); }

  void set_number(const Variable & variable, double value) override
  {
    const std::string type = variable.type == "Enumeration" ? "Int64" : variable.type;
    const auto set_as = [&](const char * name, auto example)
    {
      using Value = decltype(example);
      using Setter =
        fmi3Status(fmi3Instance, const fmi3ValueReference *, size_t, const Value *, size_t);
      if (type != name)
      {
        return false;
      }
      const auto typed = static_cast<Value>(std::is_integral_v<Value> ? std::round(value) : value);
      const std::string call = "fmi3Set" + type;
      check(
        fmu_->function<Setter>(call.c_str())(instance_, &variable.reference, 1, &typed, 1),
        call.c_str());
      return true;
    };
    if (!(set_as("Float64", fmi3Float64{}) || set_as("Float32", fmi3Float32{}) ||
          set_as("Int8", fmi3Int8{}) || set_as("UInt8", fmi3UInt8{}) ||
          set_as("Int16", fmi3Int16{}) || set_as("UInt16", fmi3UInt16{}) ||
          set_as("Int32", fmi3Int32{}) || set_as("UInt32", fmi3UInt32{}) ||
          set_as("Int64", fmi3Int64{}) || set_as("UInt64", fmi3UInt64{}) ||
          set_as("Boolean", fmi3Boolean{})))
    {
      throw FmuError(fmu_->fact("name") + ": a parameter of type " + type + " cannot be set.");
    }
  }

  void set_text(const Variable & variable, const std::string & value) override
  {
    const fmi3String text = value.c_str();
    check(FMI(fmi3SetString)(instance_, &variable.reference, 1, &text, 1), "fmi3SetString");
  }

  void enter_initialisation() override
  {
    check(
      FMI(fmi3EnterInitializationMode)(instance_, false, 0.0, 0.0, false, 0.0),
      "fmi3EnterInitializationMode");
  }

  void exit_initialisation() override
  {
    check(FMI(fmi3ExitInitializationMode)(instance_), "fmi3ExitInitializationMode");
  }

  void set_reals(
    const std::uint32_t * references, std::size_t count, const double * values) override
  {
    check(set_real_(instance_, references, count, values, count), "fmi3SetFloat64");
  }

  void get_reals(const std::uint32_t * references, std::size_t count, double * values) override
  {
    check(get_real_(instance_, references, count, values, count), "fmi3GetFloat64");
  }

  void do_step(double time, double step) override
  {
    fmi3Boolean event = false, terminate = false, early = false;
    fmi3Float64 reached = 0.0;
    check(
      do_step_(instance_, time, step, true, &event, &terminate, &early, &reached), "fmi3DoStep");
    if (terminate)
    {
      note("it asked to end the simulation");
      fail("fmi3DoStep");
    }
  }

private:
  // An FMU may keep pointers to these.
  const std::string token_, resources_;

  fmi3FreeInstanceTYPE * const free_ = FMI(fmi3FreeInstance);
  fmi3SetFloat64TYPE * const set_real_ = FMI(fmi3SetFloat64);
  fmi3GetFloat64TYPE * const get_real_ = FMI(fmi3GetFloat64);
  fmi3DoStepTYPE * const do_step_ = FMI(fmi3DoStep);
  fmi3Instance instance_ = nullptr;
};

}  // namespace

std::unique_ptr<FmuInstance> create_fmi3_instance(std::shared_ptr<const PreparedFmu> fmu)
{
  return std::make_unique<Fmi3Instance>(std::move(fmu));
}

}  // namespace agribot_fmi_system
