#pragma once

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agribot_fmi_system/command_path.hpp"
#include "agribot_fmi_system/fmu_instance.hpp"

namespace agribot_fmi_system
{

/// An FMU that turns duty and joint motion into torque.
class Actuator
{
public:
  Actuator(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings);

  /// Start at time zero and at rest, with these parameters over the configured ones.
  void reset(double position, const Parameters & parameters);

  /// Advance by one step, and give the torque at its end.
  double step(double duty, double position, double velocity, Duration step);

  const std::vector<std::string> & recorded_names() const { return recorded_names_; }
  void read_recorded(double * values);

private:
  enum Signal
  {
    kDuty,
    kPosition,
    kVelocity,
    kAcceleration,
    kSignals
  };

  std::uint32_t real(const std::string & name) const;
  void bind_input(Signal signal, const Settings & settings, const char * key, const char * usual);
  void set_inputs(const std::array<double, kSignals> & signals);

  std::shared_ptr<const PreparedFmu> fmu_;
  std::unique_ptr<FmuInstance> instance_;
  Settings::Values parameters_;
  CommandPath command_;

  std::size_t inputs_ = 0;
  std::array<std::uint32_t, kSignals> input_references_{};
  std::array<Signal, kSignals> input_signals_{};
  std::string torque_name_;
  std::uint32_t torque_reference_;
  std::vector<std::string> recorded_names_;
  std::vector<std::uint32_t> recorded_references_;

  bool used_ = false;
  Duration time_{0};  // whole ticks: summed floating-point steps drift, and freeze some FMUs
  double last_velocity_ = 0.0;
};

}  // namespace agribot_fmi_system
