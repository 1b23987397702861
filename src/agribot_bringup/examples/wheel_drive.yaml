# The wheel motors' plugin, for hardware.launch.py drive:=true. This one is ros2_control's mock.
format: 1
hardware:
  wheel_drive:
    plugin: mock_components/GenericSystem
    parameters: {calculate_dynamics: true}
  joints:
    front_left_steering_joint: {wheel_drive: {parameters: {node_id: 1}}}
    front_right_steering_joint: {wheel_drive: {parameters: {node_id: 2}}}
    rear_left_steering_joint: {wheel_drive: {parameters: {node_id: 3}}}
    rear_right_steering_joint: {wheel_drive: {parameters: {node_id: 4}}}
