forwarder_parameters:
  joints:
    type: string_array
    default_value: []
    description: The steering joints.
    validation:
      unique<>: null
  command_interface:
    type: string
    default_value: duty_cycle
    description: The command interface of each joint that takes the duty.
    validation:
      not_empty<>: null
  timeout:
    type: double
    default_value: 0.25
    description: Seconds without a command after which a joint's valve closes.
    validation:
      gt<>: [0.0]
      lt_eq<>: [5.0]
