#pragma once

#include <cmath>

#include "agribot_fmi_system/parameters.hpp"

namespace agribot_fmi_system
{

/// The torque of a weight on an arm that is level at `angle`, or the force of one on a slide.
struct Weight
{
  double size = 0.0, angle = 0.0;
  bool slides = false;

  double torque(double position) const
  {
    return slides || size == 0.0 ? -size : -size * std::cos(position - angle);
  }
};

/// The torques that depend on position alone: a constant, gravity, a spring and self-aligning.
class Load
{
public:
  explicit Load(HostParameters & parameters)
  {
    weight_.slides = parameters.settings().flag("prismatic");
    parameters.add("load.torque", constant_, -kAnySize, kAnySize, 0.0);
    parameters.add("load.gravity", weight_.size, -kAnySize, kAnySize, 0.0);
    parameters.add("load.gravity_angle", weight_.angle, -1e3, 1e3, 0.0);
    parameters.add("load.spring", spring_, -kAnySize, kAnySize, 0.0);
    parameters.add("load.spring_angle", spring_angle_, -1e3, 1e3, 0.0);
    parameters.add("load.aligning_torque", aligning_, -kAnySize, kAnySize, 0.0);
    parameters.add("load.aligning_angle", aligning_angle_, 1e-6, 1e3, 0.1);
  }

  bool is_present() const
  {
    return constant_ != 0.0 || weight_.size != 0.0 || spring_ != 0.0 || aligning_ != 0.0;
  }

  double torque(double position, double added_spring) const
  {
    const double aligning =
      aligning_ == 0.0 ? 0.0 : aligning_ * std::tanh(position / aligning_angle_);
    return constant_ + weight_.torque(position) -
           (spring_ + added_spring) * (position - spring_angle_) - aligning;
  }

  /// An upper bound, over all positions.
  double stiffness() const
  {
    return (weight_.slides ? 0.0 : std::abs(weight_.size)) + std::abs(spring_) +
           std::abs(aligning_) / aligning_angle_;
  }

private:
  Weight weight_;
  double constant_, spring_, spring_angle_, aligning_, aligning_angle_;
};

}  // namespace agribot_fmi_system
