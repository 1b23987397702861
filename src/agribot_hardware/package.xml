<?xml version="1.0"?>
<package format="3">
  <name>agribot_hardware</name>
  <version>0.1.0</version>
  <description>The real steering valve: transports, safety and the ros2_control plugin.</description>
  <maintainer email="maintainers@users.noreply.agribot.example">The Agribot maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <depend>agribot_description</depend>
  <build_depend>pybind11-dev</build_depend>
  <build_depend>python3-dev</build_depend>
  <depend>diagnostic_msgs</depend>
  <depend>hardware_interface</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_lifecycle</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>controller_manager</test_depend>
  <test_depend>effort_controllers</test_depend>
  <test_depend>python3-can</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>rclpy</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
