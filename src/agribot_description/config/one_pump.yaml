# The plant of `agribot train --preset pump`, for tune, evaluate, drive and the launch files.
format: 1
actuator:
  shared: true
randomisation:
  parameters:
    pump_flow: 0.25  # assumed
