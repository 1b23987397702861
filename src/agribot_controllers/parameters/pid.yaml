# The keys of a PID file, for joints that have no file. The file reader checks their ranges.
pid_parameters:
  format:
    type: int
    default_value: 0
    description: Version of the PID file's format.
  control_rate:
    type: double
    default_value: .NAN
    description: Hz. The manager's rate must be a multiple of it.
  kp:
    type: double
    default_value: .NAN
    description: Duty for each rad of error.
  ki:
    type: double
    default_value: 0.0
    description: Duty for each rad.s.
  kd:
    type: double
    default_value: 0.0
    description: Duty for each rad/s of measured velocity.
  derivative_filter:
    type: double
    default_value: 0.0
    description: Time constant of the filter on that velocity, in s.
  integral_limit:
    type: double
    default_value: 1.0
    description: Largest duty from the integral.
  dead_band_positive:
    type: double
    default_value: 0.0
    description: Duty added to a positive output.
  dead_band_negative:
    type: double
    default_value: 0.0
    description: Duty taken from a negative output.
  dead_band_ramp:
    type: double
    default_value: 0.0
    description: Output at which that offset is whole.
  tolerance:
    type: double
    default_value: 0.0
    description: Error that is ignored, in rad.
