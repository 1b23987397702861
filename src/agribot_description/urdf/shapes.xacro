<?xml version="1.0"?>
<!-- Materials, primitives and their inertias. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="paint"><color rgba="0.04 0.24 0.08 1"/></material>
  <material name="cover"><color rgba="0.75 0.75 0.72 1"/></material>
  <material name="accent"><color rgba="0.85 0.52 0.02 1"/></material>
  <material name="iron"><color rgba="0.11 0.12 0.13 1"/></material>
  <material name="chrome"><color rgba="0.55 0.57 0.6 1"/></material>
  <material name="rubber"><color rgba="0.03 0.03 0.03 1"/></material>

  <xacro:macro name="box" params="size xyz material rpy:='0 0 0'">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="cylinder" params="radius length xyz material rpy:='0 0 0'">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="box_collision" params="size xyz">
    <collision>
      <origin xyz="${xyz}"/>
      <geometry><box size="${size}"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="inertial" params="mass ixx iyy izz xyz:='0 0 0'">
    <inertial>
      <origin xyz="${xyz}"/>
      <mass value="${mass}"/>
      <inertia ixx="${ixx}" iyy="${iyy}" izz="${izz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="box_inertial" params="mass x y z xyz">
    <xacro:inertial mass="${mass}" xyz="${xyz}" ixx="${mass * (y*y + z*z) / 12}"
                    iyy="${mass * (x*x + z*z) / 12}" izz="${mass * (x*x + y*y) / 12}"/>
  </xacro:macro>

  <xacro:macro name="fixed_joint" params="name parent child xyz">
    <joint name="${name}" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
    </joint>
  </xacro:macro>
</robot>
