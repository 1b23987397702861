#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "agribot_fmi_system/prepared_fmu.hpp"

namespace agribot_fmi_system
{

/// One co-simulation instance, of FMI 2 or 3. Every call throws FmuError, with the FMU's own log.
class FmuInstance
{
public:
  static std::unique_ptr<FmuInstance> create(std::shared_ptr<const PreparedFmu> fmu);

  FmuInstance(const FmuInstance &) = delete;
  FmuInstance & operator=(const FmuInstance &) = delete;
  virtual ~FmuInstance() = default;

  /// Back to the state just after instantiation, in which parameters can be set.
  virtual void reset() = 0;
  virtual void set_number(const Variable & variable, double value) = 0;
  virtual void set_text(const Variable & variable, const std::string & value) = 0;
  virtual void enter_initialisation() = 0;
  virtual void exit_initialisation() = 0;

  virtual void set_reals(
    const std::uint32_t * references, std::size_t count, const double * values) = 0;
  virtual void get_reals(const std::uint32_t * references, std::size_t count, double * values) = 0;
  virtual void do_step(double time, double step) = 0;

  /// Keep a line of the FMU's log for the next error.
  void note(const char * message);

protected:
  explicit FmuInstance(std::shared_ptr<const PreparedFmu> fmu) : fmu_(std::move(fmu)) {}

  /// Both standards number their statuses alike: OK, warning, discard, error, fatal.
  void check(int status, const char * call)
  {
    if (status > 1)
    {
      fatal_ = fatal_ || status == 4;
      fail(call);
    }
  }
  [[noreturn]] void fail(const char * call);

  std::shared_ptr<const PreparedFmu> fmu_;
  bool fatal_ = false;  // the standard then allows no further call, not even to free it

private:
  std::array<char, 1024> log_{};
};

std::unique_ptr<FmuInstance> create_fmi2_instance(std::shared_ptr<const PreparedFmu> fmu);
std::unique_ptr<FmuInstance> create_fmi3_instance(std::shared_ptr<const PreparedFmu> fmu);

}  // namespace agribot_fmi_system
