# What the virtual machine really is: slower than the default model, with twice its delay and a
# much narrower dead band. The values are made up. Calibration never sees this file.
format: 1
actuator:
  parameters: {dead_band: 0.22, delay: 0.22, rated_flow: 1.3e-4, flow_50: 0.55}
randomisation:
  enabled: false
