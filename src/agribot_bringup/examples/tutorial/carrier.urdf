<?xml version="1.0"?>
<!-- A made-up tool carrier on a stand, with two steered wheels of ±35°. -->
<robot name="carrier">
  <link name="world"/>
  <joint name="stand" type="fixed"><parent link="world"/><child link="frame"/><origin xyz="0 0 1"/></joint>
  <link name="frame">
    <inertial><mass value="1800"/><inertia ixx="500" iyy="1200" izz="1500" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>

  <joint name="left_kingpin" type="revolute">
    <parent link="frame"/><child link="left_wheel"/>
    <origin xyz="1 0.8 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.610865" upper="0.610865" effort="50000" velocity="20"/>
  </joint>
  <link name="left_wheel">
    <inertial><mass value="90"/><inertia ixx="7" iyy="12" izz="7" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>

  <joint name="right_kingpin" type="revolute">
    <parent link="frame"/><child link="right_wheel"/>
    <origin xyz="1 -0.8 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.610865" upper="0.610865" effort="50000" velocity="20"/>
  </joint>
  <link name="right_wheel">
    <inertial><mass value="90"/><inertia ixx="7" iyy="12" izz="7" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
</robot>
