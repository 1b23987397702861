/**:
  ros__parameters:
    format: 1
    control_rate: 20.0  # Hz
    kp: 3.0
    ki: 0.1
    kd: 0.2
    integral_limit: 0.02
    dead_band_positive: 0.4
    dead_band_negative: 0.4
    dead_band_ramp: 0.02
