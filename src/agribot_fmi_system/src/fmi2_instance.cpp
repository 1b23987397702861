#include <fmi2FunctionTypes.h>

#include <cctype>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "agribot_fmi_system/fmu_instance.hpp"

#define FMI(name) fmu_->function<name##TYPE>(#name)

namespace agribot_fmi_system
{
namespace
{

void keep_log(
  fmi2ComponentEnvironment instance, fmi2String, fmi2Status status, fmi2String, fmi2String format,
  ...)
{
  if (!instance || !format || status == fmi2OK)
  {
    return;
  }
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  static_cast<FmuInstance *>(instance)->note(message);
}

std::string file_uri(const std::string & path)
{
  std::string uri = "file://";
  for (const char letter : path)
  {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
      (byte < 128 && std::isalnum(byte)) || std::string("/-_.~").find(letter) != std::string::npos;
    char text[4];
    std::snprintf(text, sizeof text, plain ? "%c" : "%%%02X", byte);
    uri += text;
  }
  return uri;
}

class Fmi2Instance final : public FmuInstance
{
public:
  explicit Fmi2Instance(std::shared_ptr<const PreparedFmu> fmu)
  : FmuInstance(std::move(fmu)),
    token_(fmu_->fact("token")),
    resources_(file_uri(fmu_->folder() + "/resources"))
  {
    component_ = FMI(fmi2Instantiate)(
      "actuator", fmi2CoSimulation, token_.c_str(), resources_.c_str(), &callbacks_, fmi2False,
      fmi2False);
    if (!component_)
    {
      fail("fmi2Instantiate");
    }
  }

  ~Fmi2Instance() override
  {
    if (!fatal_)
    {
      free_(component_);
    }
  }

  void reset() override { check(FMI(fmi2Reset)(component_), "fmi2Reset"); }

  void set_number(const Variable & variable, double value) override
  {
    if (variable.type == "Real")
    {
      return set_reals(&variable.reference, 1, &value);
    }
    const auto whole = static_cast<fmi2Integer>(std::lround(value));
    const auto set = variable.type == "Boolean" ? FMI(fmi2SetBoolean) : FMI(fmi2SetInteger);
    check(set(component_, &variable.reference, 1, &whole), "setting a parameter");
  }

  void set_text(const Variable & variable, const std::string & value) override
  {
    const fmi2String text = value.c_str();
    check(FMI(fmi2SetString)(component_, &variable.reference, 1, &text), "fmi2SetString");
  }

  void enter_initialisation() override
  {
    // No stop time: some exporters fail on the last step before one.
    check(
      FMI(fmi2SetupExperiment)(component_, fmi2False, 0.0, 0.0, fmi2False, 0.0),
      "fmi2SetupExperiment");
    check(FMI(fmi2EnterInitializationMode)(component_), "fmi2EnterInitializationMode");
  }

  void exit_initialisation() override
  {
    check(FMI(fmi2ExitInitializationMode)(component_), "fmi2ExitInitializationMode");
  }

  void set_reals(
    const std::uint32_t * references, std::size_t count, const double * values) override
  {
    check(set_real_(component_, references, count, values), "fmi2SetReal");
  }

  void get_reals(const std::uint32_t * references, std::size_t count, double * values) override
  {
    check(get_real_(component_, references, count, values), "fmi2GetReal");
  }

  void do_step(double time, double step) override
  {
    check(do_step_(component_, time, step, fmi2True), "fmi2DoStep");
  }

private:
  // An FMU may keep pointers to these.
  const std::string token_, resources_;
  const fmi2CallbackFunctions callbacks_{
    keep_log, std::calloc, std::free, nullptr, static_cast<FmuInstance *>(this)};

  fmi2FreeInstanceTYPE * const free_ = FMI(fmi2FreeInstance);
  fmi2SetRealTYPE * const set_real_ = FMI(fmi2SetReal);
  fmi2GetRealTYPE * const get_real_ = FMI(fmi2GetReal);
  fmi2DoStepTYPE * const do_step_ = FMI(fmi2DoStep);
  fmi2Component component_ = nullptr;
};

}  // namespace

std::unique_ptr<FmuInstance> create_fmi2_instance(std::shared_ptr<const PreparedFmu> fmu)
{
  return std::make_unique<Fmi2Instance>(std::move(fmu));
}

}  // namespace agribot_fmi_system
