<?xml version="1.0"?>
<package format="3">
  <name>agribot_controllers</name>
  <version>0.1.0</version>
  <description>Steering control laws: PID, the policy runner and four-wheel steering, as ros2_control plugins and as a lifecycle node.</description>
  <maintainer email="maintainers@users.noreply.agribot.example">The Agribot maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <depend>agribot_description</depend>
  <depend>controller_interface</depend>
  <depend>diagnostic_msgs</depend>
  <depend>generate_parameter_library</depend>
  <depend>geometry_msgs</depend>
  <depend>hardware_interface</depend>
  <depend>libyaml-dev</depend>
  <depend>lifecycle_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>onnxruntime_vendor</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_lifecycle</depend>
  <depend>realtime_tools</depend>
  <depend>sensor_msgs</depend>
  <depend>tf2_msgs</depend>

  <build_depend>pybind11-dev</build_depend>
  <build_depend>python3-dev</build_depend>
  <exec_depend>agribot_hardware</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>controller_manager</test_depend>
  <test_depend>controller_manager_msgs</test_depend>
  <test_depend>forward_command_controller</test_depend>
  <test_depend>joint_state_broadcaster</test_depend>
  <test_depend>python3-hypothesis</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
