# A narrower robot on soft ground, with slower valves, one of them worn. The values are made up.
format: 1
robot:
  track: 2.25
actuator:
  parameters:
    delay: 0.15
  joints:
    rear_left_steering_joint:
      parameters: {dead_band: 0.45}
randomisation:
  terrains: [loose_dirt, wet_grass]
  parameters:
    delay: 0.2  # ±20 %
    supply_pressure: [8e6, 1.1e7]
