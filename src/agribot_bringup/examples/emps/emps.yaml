# The EMPS positioning drive before calibration. Its FMU comes from Drive.mo.
robot:
  urdf: emps.urdf
  steering_joints: [slide]
actuator:
  step: 0.002
  load:
    damping: 0  # the FMU holds all friction
sensor:
  noise: 0
  bits: 0
