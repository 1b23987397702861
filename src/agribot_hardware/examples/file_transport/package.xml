<?xml version="1.0"?>
<package format="3">
  <name>file_transport</name>
  <version>0.1.0</version>
  <description>An example of a transport for agribot_hardware/ValveSystem.</description>
  <maintainer email="maintainers@users.noreply.agribot.example">The Agribot maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>agribot_hardware</depend>
  <depend>pluginlib</depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
