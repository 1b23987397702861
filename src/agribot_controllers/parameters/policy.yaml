policy_parameters:
  shadow:
    type: bool
    default_value: false
    description: Claim no command interface, and publish the duty on steering/shadow.
