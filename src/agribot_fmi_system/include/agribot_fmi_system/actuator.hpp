#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agribot_fmi_system/command_path.hpp"
#include "agribot_fmi_system/flow_cylinder.hpp"
#include "agribot_fmi_system/hosted_fmu.hpp"
#include "agribot_fmi_system/signals.hpp"

namespace agribot_fmi_system
{

/// An FMU that turns duty and joint motion into torque, valve flow or position. All is in SI.
class Actuator
{
public:
  Actuator(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings);

  /// Start at time zero and at rest, with these parameters over the configured ones.
  void reset(double position, const Parameters & parameters);

  /// Since the reset.
  Duration time() const { return time_; }

  /// Whether the FMU moves a load of its own, and the joint only follows it.
  bool holds_load() const { return kind_ == Kind::kPosition; }

  /// Advance by one step. Gives the torque at its end or, if it holds its load, the velocity that
  /// the joint must have during it.
  double step(double duty, double position, double velocity, Duration step);

  /// Keep the state of the FMU and of all around it, and go back to it. A reset drops it.
  void save();
  void restore();

  const std::vector<std::string> & recorded_names() const { return recorded_names_; }
  void read_recorded(double * values);

private:
  enum class Kind
  {
    kTorque,
    kFlow,
    kPosition
  };
  enum Signal
  {
    kDuty,
    kPosition,
    kVelocity,
    kAcceleration,
    kPressureA,
    kPressureB,
    kSignals
  };
  using Values = std::array<double, kSignals>;

  void bind_output(const Settings & settings);
  void bind_input(Signal signal, const Settings & settings, const char * key, const char * usual);
  void bind_recorded(const Settings & settings);
  bool is_ours(const std::string & parameter) const;

  void set_inputs(const Values & signals);
  void advance(const Values & signals, double time, double step);
  void catch_up(Values signals, double end);
  void read_output();
  double follow(double position, double step);

  Kind kind_ = Kind::kTorque;
  double fmu_step_;  // s; 0 is the caller's step
  double sign_;
  HostedFmu hosted_;
  Signals inputs_, output_;
  std::array<Signal, kSignals> input_signals_{};

  Duration time_{0};  // whole ticks: summed floating-point steps drift, and freeze some FMUs
  std::int64_t fmu_steps_ = 0;
  double last_velocity_ = 0.0, value_ = 0.0;
  CommandPath command_;
  std::optional<FlowCylinder> cylinder_;

  // For an FMU that holds its load
  const Variable * start_position_ = nullptr;
  double lower_, upper_, followed_ = 0.0, target_ = 0.0;

  struct Saved
  {
    Duration time;
    std::int64_t fmu_steps;
    double last_velocity, value, followed, target, pressure_a, pressure_b;
    CommandPath command;
  };
  std::optional<Saved> saved_;

  std::shared_ptr<const PreparedFmu> fmu_;
  std::string output_name_;
  std::vector<std::string> recorded_names_;
  Signals recorded_;
  std::vector<std::pair<std::size_t, Signal>> recorded_pressures_;
};

}  // namespace agribot_fmi_system
