#include "agribot_controllers/wheel.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace agribot_controllers
{

void check_wheels(const Wheels & wheels)
{
  for (std::size_t i = 0; i < kWheels; ++i)
  {
    const Wheel & wheel = wheels[i];
    const auto require = [i](bool met, const char * what)
    {
      if (!met)
      {
        throw std::invalid_argument("Wheel " + std::to_string(i + 1) + " needs " + what + ".");
      }
    };
    require(
      std::isfinite(wheel.x + wheel.y + wheel.offset + wheel.trail + wheel.heading),
      "a finite x, y, offset, trail and heading");
    require(std::isfinite(wheel.radius) && wheel.radius > 0.0, "a radius above zero");
    require(
      std::isfinite(wheel.upper - wheel.lower) && wheel.lower < wheel.upper,
      "a lower limit that is below its upper limit");
    require(std::abs(wheel.direction) == 1.0, "a direction of 1 or -1");
    for (std::size_t other = 0; other < i; ++other)
    {
      require(
        std::hypot(wheel.x - wheels[other].x, wheel.y - wheels[other].y) > 1e-3,
        "an x and y of its own");
    }
  }
}

bool all_finite(const PerWheel & values)
{
  return std::all_of(
    values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

}  // namespace agribot_controllers
