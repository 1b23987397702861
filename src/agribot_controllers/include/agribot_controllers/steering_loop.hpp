#pragma once

#include <cstddef>
#include <vector>

#include "agribot_controllers/control_law.hpp"

namespace agribot_controllers
{

/// Decides in each manager cycle whether a law runs, and gathers what it sees. The plugins and the
/// Python node share it.
///
/// Until the first reference the closed valve holds the joints and the law rests. That reference
/// then meets a fresh law at once, as in training. Later references wait for the next tick, because
/// a law is only valid at its own rate.
class SteeringLoop
{
public:
  enum class Action
  {
    kClose,  ///< zero duty
    kStart,  ///< reset the law, then step it
    kStep,
    kKeep,  ///< repeat the last duty
  };

  /// A joint that creeps this far, in rad, wakes the law. About ten times the sensor's noise.
  static constexpr double kHoldTolerance = 0.01;

  /// Throws std::invalid_argument unless `update_rate` is a multiple of `control_rate`.
  SteeringLoop(std::size_t size, double control_rate, double update_rate);

  /// Forgets the references, and holds each joint where it is next measured.
  void restart();
  void set_reference(std::size_t joint, double angle);
  void measure(std::size_t joint, double position, double velocity, double applied_duty);
  /// Ends the cycle at `time`, in s, after every joint was measured.
  Action advance(double time);

  const Signals & signals() const { return signals_; }
  /// Whether the last cycle had a finite position and velocity for every joint.
  bool measured() const { return measured_; }

private:
  double period_;
  double cycle_;
  Signals signals_;
  std::vector<double> applied_;
  std::vector<double> applied_sum_;
  double samples_ = 0.0;
  double next_tick_ = 0.0;
  bool needed_ = false;
  bool running_ = false;
  bool measured_ = true;
};

}  // namespace agribot_controllers
