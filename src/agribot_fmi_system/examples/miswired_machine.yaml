# The truth of a virtual machine that is not what its drawings say: two steered wheels, slow valves
# with a wide dead band, one sensor fitted backwards and off centre, and one pair of coils swapped.
format: 1
robot:
  steering_joints: [front_left_steering_joint, front_right_steering_joint]
actuator:
  parameters: {dead_band: 0.46, delay: 0.16, rated_flow: 1.5e-4}
hardware:
  transport: pwm
  joints:
    front_left_steering_joint:
      reading: {zero: 1720, span: 480, sign: -1}
    front_right_steering_joint:
      valve_sign: -1
