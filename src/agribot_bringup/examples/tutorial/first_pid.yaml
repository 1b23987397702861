# A gentle proportional controller, for a machine of which little is known.
/**:
  ros__parameters:
    format: 1
    control_rate: 20.0
    kp: 3.5
