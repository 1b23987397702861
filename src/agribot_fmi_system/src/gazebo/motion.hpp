// Motion from poses alone. The engines disagree on which point of a link its velocity belongs to.
#pragma once

#include <gz/math/Pose3.hh>
#include <optional>
#include <string>

#include "agribot_hardware/settings.hpp"

namespace agribot_fmi_system
{

using Vector = gz::math::Vector3d;
using Rotation = gz::math::Quaterniond;
using Pose = gz::math::Pose3d;

constexpr double kHuge = 1e12;

/// From the settings <name>.x, <name>.y and <name>.z.
inline Vector read_vector(const agribot_hardware::Settings & settings, const std::string & name)
{
  const auto part = [&](const char * axis) { return settings.number(name + axis, -kHuge, kHuge); };
  return {part(".x"), part(".y"), part(".z")};
}

/// A small turn as axis times angle, in the world's frame.
inline Vector turn_between(const Rotation & from, const Rotation & to)
{
  const Rotation turn = to * from.Inverse();
  return Vector(turn.X(), turn.Y(), turn.Z()) * (2.0 / turn.W());
}

/// Follows a frame. Rates are means since the last update, in the world's frame.
class Motion
{
public:
  void update(const Pose & now, double period)
  {
    if (pose_)
    {
      const Vector mean = (now.Pos() - pose_->Pos()) / period;
      acceleration = (mean - velocity) / period;
      velocity = mean;
      turn_rate = turn_between(pose_->Rot(), now.Rot()) / period;
    }
    pose_ = now;
  }

  Vector velocity, turn_rate, acceleration;

private:
  std::optional<Pose> pose_;
};

}  // namespace agribot_fmi_system
