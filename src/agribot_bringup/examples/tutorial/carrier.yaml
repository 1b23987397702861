format: 1
robot:
  urdf: carrier.urdf
  steering_joints: [left_kingpin, right_kingpin]
  kingpin_offset: 0.05
