#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agribot_hardware/interlock.hpp"
#include "agribot_hardware/transport.hpp"

namespace agribot_hardware
{

/// Makes the transport that a config names as package/Class.
using TransportLoader = std::function<std::shared_ptr<Transport>(const std::string &)>;

/// Everything between a controller's duty and a transport: guard, monitor, interlock and timeouts.
///
/// It has no thread and no clock, so a test can put its steps in any order. The control loop calls
/// `sample` and `command`, which do no I/O; ValveThreads calls `read_devices` and `write_devices`.
class ValveDriver
{
public:
  /// Disarms, and opens each joint's transport. Throws std::invalid_argument, naming the joint.
  ValveDriver(
    Interlock & interlock, const std::vector<Settings> & settings, double update_rate,
    const TransportLoader & load = {});
  ~ValveDriver();

  /// The first joint that has not been heard from, with what to check. Empty if there is none.
  std::string missing() const;

  /// Judge a joint, and give its position, velocity and applied duty in JointChannel's order.
  void sample(std::size_t joint, double now, double * channels);
  /// A duty for each joint, which lasts for the command timeout at most.
  void command(const std::vector<double> & duty, double now);
  /// Close all valves until the next command.
  void close();

  void read_devices(double now);
  void write_devices(double now);

private:
  struct Joint;

  bool live(double now) const;

  Interlock & interlock_;
  std::vector<std::unique_ptr<Joint>> joints_;
  double command_timeout_ = 1.0;

  std::atomic<double> command_time_, write_time_;
  std::atomic<std::uint64_t> commands_{0};
  std::uint64_t commands_written_ = 0, cycle_ = 0;
};

}  // namespace agribot_hardware
