#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "agribot_hardware/settings.hpp"

namespace agribot_fmi_system
{

/// An angle reading with Gaussian noise, quantised by an ADC.
class Potentiometer
{
public:
  explicit Potentiometer(const agribot_hardware::Settings & settings)
  : noise_(settings.number("noise", 0.0, 1.0, 0.0)),
    resolution_(settings.number("resolution", 0.0, 10.0, 0.0))
  {
  }

  void reset(std::uint32_t seed)
  {
    random_.seed(seed);
    normal_.reset();
  }

  double read(double angle)
  {
    const double reading = noise_ > 0.0 ? angle + noise_ * normal_(random_) : angle;
    return resolution_ > 0.0 ? resolution_ * std::round(reading / resolution_) : reading;
  }

private:
  double noise_, resolution_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

}  // namespace agribot_fmi_system
