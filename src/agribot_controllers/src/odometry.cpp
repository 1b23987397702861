#include "agribot_controllers/odometry.hpp"

#include <cmath>
#include <complex>

namespace agribot_controllers
{

Odometry::Odometry(const Wheels & wheels, const Pose & start) : wheels_(wheels), pose_(start)
{
  check_wheels(wheels);
}

Twist Odometry::variance(double deviation) const
{
  const double square = deviation * deviation;
  return {square * unit_variance_.vx, square * unit_variance_.vy, square * unit_variance_.wz};
}

bool Odometry::update(
  const PerWheel & angles, const PerWheel & rates, const PerWheel & speeds, double period)
{
  // Vectors in the plane are complex numbers: a product with `left` turns one by 90 degrees.
  using Vector = std::complex<double>;
  constexpr Vector left(0.0, 1.0);
  constexpr auto count = static_cast<double>(kWheels);
  if (!all_finite(angles) || !all_finite(rates) || !all_finite(speeds) || !std::isfinite(period))
  {
    return false;
  }

  // Where each tyre's print is, and how the chassis moves there.
  std::array<Vector, kWheels> places, velocities;
  Vector centre, mean;
  for (std::size_t i = 0; i < kWheels; ++i)
  {
    const Wheel & wheel = wheels_[i];
    const Vector along = std::polar(1.0, wheel.heading_at(angles[i]));
    const Vector arm = along * Vector(-wheel.trail, wheel.offset);
    places[i] = Vector(wheel.x, wheel.y) + arm;
    velocities[i] = along * speeds[i] * wheel.radius - left * arm * wheel.direction * rates[i];
    centre += places[i] / count;
    mean += velocities[i] / count;
  }

  // About the prints' centre, the normal equations fall apart into translation and rotation.
  double moment = 0.0, spread = 0.0;
  for (std::size_t i = 0; i < kWheels; ++i)
  {
    moment += std::imag(std::conj(places[i] - centre) * velocities[i]);
    spread += std::norm(places[i] - centre);
  }
  const double wz = moment / spread;
  const Vector velocity = mean - left * wz * centre;
  double squares = 0.0;
  for (std::size_t i = 0; i < kWheels; ++i)
  {
    squares += std::norm(velocities[i] - velocity - left * wz * places[i]);
  }
  twist_ = {velocity.real(), velocity.imag(), wz};
  slip_ = std::sqrt(squares / count);
  unit_variance_ = {
    1.0 / count + std::norm(centre.imag()) / spread,
    1.0 / count + std::norm(centre.real()) / spread, 1.0 / spread};

  if (period > 0.0)
  {
    // The chord of the arc that a constant twist drives.
    const double half = wz * period / 2.0;
    const double shortening = std::abs(half) < 1e-9 ? 1.0 : std::sin(half) / half;
    const Vector step = velocity * period * shortening * std::polar(1.0, pose_.yaw + half);
    pose_ = {pose_.x + step.real(), pose_.y + step.imag(), pose_.yaw + 2.0 * half};
  }
  return true;
}

}  // namespace agribot_controllers
