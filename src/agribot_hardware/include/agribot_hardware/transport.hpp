#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agribot_hardware/fault.hpp"
#include "agribot_hardware/settings.hpp"

namespace agribot_hardware
{

/// What a joint's devices have said since the last `read`.
struct Feedback
{
  /// The sensor's newest value, in its own unit. Leave it empty where no new one has come.
  std::optional<double> reading;
  /// For a valve that sends a status: whether one has come.
  bool valve_heard = true;
  /// What the devices report, for as long as it lasts.
  Fault fault = Fault::kNone;
  std::string detail;
};

struct Output
{
  /// From -1 to 1, and past every check. Zero closes the valve.
  double duty = 0.0;
  /// Whether the control loop runs, is armed and has no fault.
  bool live = false;
  /// Grows by one with each new command of the loop: something to feed a watchdog with.
  std::uint64_t cycle = 0;
};

/// The wires to one joint's valve and sensor. ValveDriver does all checking around it.
///
/// `read` and `write` run outside the control loop and on two threads, so that a sensor that hangs
/// cannot keep a valve open. `now` is the steady clock in seconds.
class Transport
{
public:
  virtual ~Transport() = default;

  /// Open the devices without energising anything. Throw, with the fix, to refuse.
  /// The settings are the joint's <param>s, and `update_rate`.
  virtual void open(const Settings & settings) = 0;

  /// Called several times in a cycle. Throwing counts as no reading.
  virtual Feedback read(double now) = 0;

  /// Called at least once in a cycle, and last with zero duty. Throwing is a fault.
  virtual void write(const Output & output, double now) = 0;
};

}  // namespace agribot_hardware
