<?xml version="1.0"?>
<package format="3">
  <name>agribot_rl</name>
  <version>0.1.0</version>
  <description>Gymnasium environments, training, PID tuning and evaluation.</description>
  <maintainer email="maintainers@users.noreply.agribot.example">The Agribot maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <depend>agribot_description</depend>
  <exec_depend>agribot_controllers</exec_depend>
  <exec_depend>agribot_fmi_system</exec_depend>
  <exec_depend>agribot_hardware</exec_depend>
  <exec_depend>controller_manager_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosidl_runtime_py</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>python3-hypothesis</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
