#pragma once

#include <array>
#include <cstddef>

namespace agribot_controllers
{

/// A steered, driven wheel seen from above, in the base frame: x ahead, y to the left.
struct Wheel
{
  double x = 0.0;  ///< of the steering axis, m
  double y = 0.0;
  double radius = 0.0;
  double lower = 0.0;  ///< limits of the steering joint, rad
  double upper = 0.0;
  double offset = 0.0;     ///< of the tyre's print from the steering axis, to the wheel's left, m
  double trail = 0.0;      ///< the same, behind the steering axis
  double heading = 0.0;    ///< where a positive wheel speed rolls to at a steering angle of zero
  double direction = 1.0;  ///< 1 if a positive steering angle turns to the left, else -1

  double heading_at(double angle) const { return heading + direction * angle; }
};

constexpr std::size_t kWheels = 4;
using Wheels = std::array<Wheel, kWheels>;
using PerWheel = std::array<double, kWheels>;

/// Velocity of the base frame, in that frame: m/s and rad/s.
struct Twist
{
  double vx = 0.0;
  double vy = 0.0;
  double wz = 0.0;
};

/// Throws std::invalid_argument, naming the wheel and the value, unless the wheels can be used.
void check_wheels(const Wheels & wheels);

bool all_finite(const PerWheel & values);

}  // namespace agribot_controllers
