# Steers Agribot's front wheels with one instance of TwoValves.mo. Give its FMU with --fmu.
format: 1
robot:
  steering_joints: [front_left_steering_joint, front_right_steering_joint]
actuator:
  shared: true
  joints:
    front_left_steering_joint: {prefix: left_}
    front_right_steering_joint: {prefix: right_}
randomisation:
  parameters:
    pump_flow: 0.25
