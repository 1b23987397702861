#include "agribot_fmi_system/steering_axis.hpp"

namespace agribot_fmi_system
{
namespace
{

Settings completed(Settings settings, const PreparedFmu & fmu)
{
  settings.fill_from(fmu.settings());
  return settings;
}

}  // namespace

SteeringAxis::SteeringAxis(const Settings & settings)
: SteeringAxis(settings, open_prepared_fmu(settings.text("fmu")))
{
}

SteeringAxis::SteeringAxis(const Settings & settings, std::shared_ptr<const PreparedFmu> fmu)
: settings_(completed(settings, *fmu)),
  guard_(settings_),
  actuator_(fmu, settings_, joint_),
  tyre_(settings_),
  estimator_(settings_),
  sensor_(settings_),
  configured_inertia_(kLoadInertia.configured(settings_, 1.0)),
  configured_damping_(kLoadDamping.configured(settings_, 0.0))
{
}

Episode SteeringAxis::nominal(double position) const
{
  const double seed = settings_.number("seed", 0.0, UINT32_MAX, 0.0);
  return {position, kLoadScrub.configured(settings_, 0.0), static_cast<std::uint32_t>(seed), {}};
}

void SteeringAxis::reset(const Episode & episode)
{
  close();
  move_to(episode.position, 0.0);
  actuator_.reset(episode.parameters);
  tyre_.reset(
    kLoadScrub.in(episode.parameters, episode.scrub_torque),
    kLoadDamping.in(episode.parameters, configured_damping_));
  inertia_ratio_ = kLoadInertia.in(episode.parameters, configured_inertia_) / configured_inertia_;
  disturbance_ = kDisturbance.in(episode.parameters, 0.0);
  disturbance_start_ = Duration(std::llround(1e9 * kDisturbanceStart.in(episode.parameters, 0.0)));
  sensor_.reset(episode.seed);
  reading_ = sensor_.read(position());
  estimator_.reset(reading_);
  guard_.reset(reading_);
}

void SteeringAxis::sample_motion(double period, double * channels)
{
  if (period > 0.0)
  {
    reading_ = sensor_.read(position());
  }
  channels[kPosition] = reading_;
  channels[kVelocity] = estimator_.update(reading_, period);
  channels[kDuty] = joint_.duty;
  channels[kTruePosition] = position();
  channels[kTrueVelocity] = velocity();
  guard_.observe(reading_, channels[kVelocity], channels[kDuty], period);
  command(command_);
}

}  // namespace agribot_fmi_system
