<?xml version="1.0"?>
<!-- One sliding axis. Its mass is a guess, which calibration replaces; its travel is assumed. -->
<robot name="emps">
  <link name="bed"/>
  <link name="carriage">
    <inertial>
      <mass value="190"/>
      <inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>
    </inertial>
  </link>
  <joint name="slide" type="prismatic">
    <parent link="bed"/>
    <child link="carriage"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.1" upper="0.35" effort="400" velocity="2"/>
  </joint>
</robot>
