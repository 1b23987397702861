<?xml version="1.0"?>
<!-- Two turntables on a fixed base: a robot that shares no name with Agribot. -->
<robot name="cart">
  <link name="world"/>
  <link name="port_table">
    <inertial>
      <mass value="150"/>
      <inertia ixx="8" iyy="8" izz="8" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="starboard_table">
    <inertial>
      <mass value="150"/>
      <inertia ixx="8" iyy="8" izz="8" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="base">
    <inertial>
      <mass value="900"/>
      <inertia ixx="90" iyy="90" izz="90" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="anchor" type="fixed">
    <parent link="world"/>
    <child link="base"/>
    <origin xyz="0 0 1"/>
  </joint>
  <joint name="port" type="revolute">
    <parent link="base"/>
    <child link="port_table"/>
    <origin xyz="0 1 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.2" upper="2.2" effort="100000" velocity="10"/>
  </joint>
  <joint name="starboard" type="revolute">
    <parent link="base"/>
    <child link="starboard_table"/>
    <origin xyz="0 -1 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.2" upper="2.2" effort="100000" velocity="10"/>
  </joint>
</robot>
