<?xml version="1.0"?>
<!-- The Agribot of Arias and Porto: a gantry of 22 links with four steered, driven wheels.
     Arguments are the keys of the config's robot section. Sizes that are not arguments are assumed. -->
<robot name="agribot" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="defaults" value="${xacro.load_yaml('../config/default.yaml')['robot']}"/>
  <xacro:arg name="track" default="${defaults['track']}"/>
  <xacro:property name="track" value="$(arg track)"/>
  <xacro:arg name="wheelbase" default="${defaults['wheelbase']}"/>
  <xacro:property name="wheelbase" value="$(arg wheelbase)"/>
  <xacro:arg name="clearance" default="${defaults['clearance']}"/>
  <xacro:property name="clearance" value="$(arg clearance)"/>
  <xacro:arg name="steering_limit" default="${defaults['steering_limit']}"/>
  <xacro:property name="steering_limit" value="$(arg steering_limit)"/>
  <xacro:arg name="wheel_radius" default="${defaults['wheel_radius']}"/>
  <xacro:property name="wheel_radius" value="$(arg wheel_radius)"/>
  <xacro:arg name="tyre_width" default="${defaults['tyre_width']}"/>
  <xacro:property name="tyre_width" value="$(arg tyre_width)"/>
  <xacro:arg name="main_chassis_mass" default="${defaults['main_chassis_mass']}"/>
  <xacro:property name="main_chassis_mass" value="$(arg main_chassis_mass)"/>
  <xacro:arg name="upper_chassis_mass" default="${defaults['upper_chassis_mass']}"/>
  <xacro:property name="upper_chassis_mass" value="$(arg upper_chassis_mass)"/>
  <xacro:arg name="support_mass" default="${defaults['support_mass']}"/>
  <xacro:property name="support_mass" value="$(arg support_mass)"/>
  <xacro:arg name="cylinder_rod_mass" default="${defaults['cylinder_rod_mass']}"/>
  <xacro:property name="cylinder_rod_mass" value="$(arg cylinder_rod_mass)"/>
  <xacro:arg name="steering_module_mass" default="${defaults['steering_module_mass']}"/>
  <xacro:property name="steering_module_mass" value="$(arg steering_module_mass)"/>
  <xacro:arg name="suspension_mass" default="${defaults['suspension_mass']}"/>
  <xacro:property name="suspension_mass" value="$(arg suspension_mass)"/>
  <xacro:arg name="wheel_mass" default="${defaults['wheel_mass']}"/>
  <xacro:property name="wheel_mass" value="$(arg wheel_mass)"/>
  <xacro:arg name="wheel_torque" default="${defaults['wheel_torque']}"/>
  <xacro:property name="wheel_torque" value="$(arg wheel_torque)"/>
  <xacro:arg name="suspension_travel" default="${defaults['suspension_travel']}"/>
  <xacro:property name="suspension_travel" value="$(arg suspension_travel)"/>
  <xacro:property name="beam" value="0.22"/>

  <xacro:include filename="shapes.xacro"/>
  <xacro:include filename="corner.xacro"/>

  <!-- The main chassis. Its origin is on the ground, midway between the wheels. -->
  <link name="base_link">
    <xacro:property name="height" value="${clearance + beam / 2}"/>
    <xacro:box_inertial mass="${main_chassis_mass}" x="${wheelbase + beam}" y="${track + beam}"
                        z="${beam}" xyz="0 0 ${height}"/>
    <xacro:box size="${wheelbase} 0.18 ${beam}" xyz="0 ${track / 2} ${height}" material="paint"/>
    <xacro:box size="${wheelbase} 0.18 ${beam}" xyz="0 ${-track / 2} ${height}" material="paint"/>
    <xacro:box size="0.18 ${track} ${beam}" xyz="${wheelbase / 2} 0 ${height}" material="paint"/>
    <xacro:box size="0.18 ${track} ${beam}" xyz="${-wheelbase / 2} 0 ${height}" material="paint"/>
    <xacro:box size="0.18 ${track} ${beam}" xyz="0.6 0 ${height}" material="paint"/>
    <xacro:box size="0.18 ${track} ${beam}" xyz="-0.6 0 ${height}" material="paint"/>
    <xacro:box size="0.04 0.22 0.1" xyz="${wheelbase / 2 + 0.1} 0.7 ${height}" material="cover"/>
    <xacro:box size="0.04 0.22 0.1" xyz="${wheelbase / 2 + 0.1} -0.7 ${height}" material="cover"/>
    <xacro:box_collision size="${wheelbase} ${track} ${beam}" xyz="0 0 ${height}"/>
  </link>

  <xacro:fixed_joint name="upper_chassis_joint" parent="base_link" child="upper_chassis"
                     xyz="0 0 ${clearance + beam}"/>
  <link name="upper_chassis">
    <xacro:box_inertial mass="${upper_chassis_mass}" x="2.0" y="1.6" z="0.7" xyz="0 0 0.35"/>
    <xacro:box size="2.2 1.9 0.05" xyz="0 0 0.025" material="iron"/>
    <xacro:box size="1.2 1.2 0.65" xyz="-0.35 0 0.375" material="cover"/>
    <xacro:box size="1.22 1.22 0.1" xyz="-0.35 0 0.5" material="paint"/>
    <xacro:box size="0.5 0.9 0.45" xyz="0.7 0 0.275" material="cover"/>
    <xacro:cylinder radius="0.15" length="1.0" rpy="0 ${pi / 2} 0" xyz="-0.35 0.78 0.2" material="accent"/>
    <xacro:cylinder radius="0.15" length="1.0" rpy="0 ${pi / 2} 0" xyz="-0.35 -0.78 0.2" material="accent"/>
    <xacro:cylinder radius="0.04" length="0.4" xyz="-0.8 0.4 0.9" material="chrome"/>
    <xacro:cylinder radius="0.02" length="0.5" xyz="0.7 0 0.75" material="iron"/>
    <xacro:cylinder radius="0.1" length="0.06" xyz="0.7 0 1.03" material="cover"/>
    <xacro:box_collision size="2.0 1.6 0.7" xyz="0 0 0.35"/>
  </link>

  <xacro:corner name="front_left" ahead="1" left="1"/>
  <xacro:corner name="front_right" ahead="1" left="-1"/>
  <xacro:corner name="rear_left" ahead="-1" left="1"/>
  <xacro:corner name="rear_right" ahead="-1" left="-1"/>
</robot>
