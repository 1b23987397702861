# For the FMU of PositionDrive.mo: agribot train --fmu drive.fmu --config position_drive.yaml
format: 1
actuator:
  variables: {input: pwm, own_position: angle, start_position: startAngle}
  parameters:
    full_speed: 45 deg/s  # or 0.785, in SI
  command: {delay: 0.1, dead_band: 0.3}  # the model has neither
randomisation:
  parameters:
    full_speed: 0.2
    command.delay: [0.06, 0.14]
    command.dead_band: 0.15
