<?xml version="1.0"?>
<package format="3">
  <name>agribot_tools</name>
  <version>0.1.0</version>
  <description>The agribot command.</description>
  <maintainer email="maintainers@users.noreply.agribot.example">The Agribot maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <depend>agribot_description</depend>
  <exec_depend>agribot_bringup</exec_depend>
  <exec_depend>agribot_controllers</exec_depend>
  <exec_depend>agribot_fmi_system</exec_depend>
  <exec_depend>agribot_hardware</exec_depend>
  <exec_depend>agribot_rl</exec_depend>
  <exec_depend>python3-can</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>teleop_twist_keyboard</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
