# Four ISO 11783-7 auxiliary valves and four CiA 406 encoders on one CAN bus. Every value is an
# example: measure your own before a machine moves.
format: 1
hardware:
  transport: isobus
  min_angle: -2.2
  max_angle: 2.2
  # Duty from dead_band to saturation becomes 0 to 100 % flow.
  dead_band: 0.38
  saturation: 0.95
  # In counts, of 16384 a turn.
  reading: {zero: 8192, span: 2607.6, sign: 1, min: 1500, max: 14900}
  can:
    # For SocketCAN, write "interface: can0" in place of this.
    serial: /dev/ttyACM0
    address: 34
  joints:
    front_left_steering_joint:
      can: {valve_number: 0, encoder_node: 1}
    front_right_steering_joint:
      can: {valve_number: 1, encoder_node: 2}
      reading: {sign: -1}
    rear_left_steering_joint:
      can: {valve_number: 2, encoder_node: 3}
    rear_right_steering_joint:
      can: {valve_number: 3, encoder_node: 4}
      reading: {sign: -1}
