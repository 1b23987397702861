<?xml version="1.0"?>
<!-- One corner: support, cylinder rod, steering module, suspension and wheel. As in the paper, the
     rod is fixed, and by default the suspension too. The FMU holds the ratio of rack and pinion. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- Treads are only drawn. -->
  <xacro:macro name="treads" params="count index:=0">
    <xacro:property name="angle" value="${2 * pi * index / count}"/>
    <xacro:property name="side" value="${1 - 2 * (index % 2)}"/>
    <xacro:box size="0.06 ${0.56 * tyre_width} 0.05" rpy="0 ${angle} 0" material="rubber"
               xyz="${(wheel_radius - 0.025) * sin(angle)} ${side * 0.23 * tyre_width}
                    ${(wheel_radius - 0.025) * cos(angle)}"/>
    <xacro:if value="${index + 1 &lt; count}">
      <xacro:treads count="${count}" index="${index + 1}"/>
    </xacro:if>
  </xacro:macro>

  <!-- ahead and left are 1 or -1. -->
  <xacro:macro name="corner" params="name ahead left">
    <xacro:property name="head" value="${2 * wheel_radius + 0.28}"/>
    <xacro:property name="post" value="${clearance + beam - head}"/>
    <xacro:property name="drop" value="${wheel_radius + 0.1}"/>
    <xacro:property name="leg" value="${tyre_width / 2 + 0.06}"/>

    <xacro:fixed_joint name="${name}_support_joint" parent="base_link" child="${name}_support"
                       xyz="${ahead * wheelbase / 2} ${left * track / 2} ${head}"/>
    <link name="${name}_support">
      <xacro:box_inertial mass="${support_mass}" x="0.22" y="0.22" z="${post}" xyz="0 0 ${post / 2}"/>
      <xacro:box size="0.22 0.22 ${post}" xyz="0 0 ${post / 2}" material="paint"/>
      <xacro:box size="0.5 0.3 0.16" xyz="0 0 0.08" material="iron"/>
      <xacro:cylinder radius="0.045" length="0.42" rpy="0 ${pi / 2} 0" material="accent"
                      xyz="${-ahead * 0.66} ${left * 0.07} 0.08"/>
      <xacro:box size="0.86 0.08 0.08" rpy="0 ${ahead * atan2(post - 0.3, 0.78)} 0" material="paint"
                 xyz="${-ahead * 0.42} 0 ${post / 2 + 0.02}"/>
      <xacro:box_collision size="0.22 0.22 ${post}" xyz="0 0 ${post / 2}"/>
    </link>

    <xacro:fixed_joint name="${name}_cylinder_rod_joint" parent="${name}_support"
                       child="${name}_cylinder_rod" xyz="${-ahead * 0.1} ${left * 0.07} 0.08"/>
    <link name="${name}_cylinder_rod">
      <xacro:box_inertial mass="${cylinder_rod_mass}" x="0.8" y="0.036" z="0.036" xyz="0 0 0"/>
      <xacro:cylinder radius="0.018" length="0.8" rpy="0 ${pi / 2} 0" xyz="0 0 0" material="chrome"/>
    </link>

    <joint name="${name}_steering_joint" type="revolute">
      <parent link="${name}_support"/>
      <child link="${name}_steering_module"/>
      <axis xyz="0 0 1"/>
      <!-- Gazebo clamps torque to the effort limit, so it is well over what the relief valves allow. -->
      <limit lower="${-steering_limit}" upper="${steering_limit}" effort="50000" velocity="20"/>
    </joint>
    <link name="${name}_steering_module">
      <xacro:box_inertial mass="${steering_module_mass}" x="0.26" y="${2 * leg}" z="0.18" xyz="0 0 -0.09"/>
      <xacro:cylinder radius="0.14" length="0.1" xyz="0 0 -0.05" material="chrome"/>
      <xacro:box size="0.24 ${2 * leg + 0.08} 0.08" xyz="0 0 -0.14" material="paint"/>
      <xacro:if value="${suspension_travel > 0}">
        <xacro:cylinder radius="0.025" length="0.3" xyz="0 ${leg} -0.3" material="chrome"/>
        <xacro:cylinder radius="0.025" length="0.3" xyz="0 ${-leg} -0.3" material="chrome"/>
      </xacro:if>
    </link>

    <joint name="${name}_suspension_joint" type="${'prismatic' if suspension_travel else 'fixed'}">
      <parent link="${name}_steering_module"/>
      <child link="${name}_suspension"/>
      <origin xyz="0 0 -0.18"/>
      <!-- A URDF has no springs. In Gazebo, the Vehicle plugin is the spring and the damper. -->
      <xacro:if value="${suspension_travel > 0}">
        <axis xyz="0 0 1"/>
        <limit lower="${-suspension_travel}" upper="${suspension_travel}" effort="1e7" velocity="20"/>
      </xacro:if>
    </joint>
    <link name="${name}_suspension">
      <!-- Two legs, one each side of the tyre. -->
      <xacro:inertial mass="${suspension_mass}" xyz="0 0 ${-drop / 2}"
                      ixx="${suspension_mass * (leg**2 + drop**2 / 12)}"
                      iyy="${suspension_mass * (0.14**2 + drop**2) / 12}"
                      izz="${suspension_mass * (leg**2 + 0.14**2 / 12)}"/>
      <xacro:box size="0.14 0.06 ${drop}" xyz="0 ${leg} ${-drop / 2}" material="paint"/>
      <xacro:box size="0.14 0.06 ${drop}" xyz="0 ${-leg} ${-drop / 2}" material="paint"/>
      <xacro:cylinder radius="0.1" length="${2 * leg + 0.1}" rpy="${pi / 2} 0 0" xyz="0 0 ${-drop}"
                      material="iron"/>
    </link>

    <joint name="${name}_wheel_joint" type="continuous">
      <parent link="${name}_suspension"/>
      <child link="${name}_wheel"/>
      <origin xyz="0 0 ${-drop}"/>
      <axis xyz="0 1 0"/>
      <limit effort="${wheel_torque}" velocity="200"/>
      <dynamics damping="20"/>
    </joint>
    <link name="${name}_wheel">
      <!-- Most of a wheel's mass lies toward its rim: a radius of gyration of 0.75 radii. -->
      <xacro:property name="spin" value="${wheel_mass * (0.75 * wheel_radius)**2}"/>
      <xacro:property name="tilt" value="${spin / 2 + wheel_mass * tyre_width**2 / 12}"/>
      <xacro:inertial mass="${wheel_mass}" ixx="${tilt}" iyy="${spin}" izz="${tilt}"/>
      <xacro:cylinder radius="${wheel_radius - 0.035}" length="${tyre_width}" rpy="${pi / 2} 0 0"
                      xyz="0 0 0" material="rubber"/>
      <xacro:cylinder radius="${0.55 * wheel_radius}" length="${tyre_width + 0.01}"
                      rpy="${pi / 2} 0 0" xyz="0 0 0" material="accent"/>
      <xacro:treads count="28"/>
      <!-- A sphere touches the ground on the steering axis, so the engine adds no scrub torque to
           that of our tyre model. -->
      <collision><geometry><sphere radius="${wheel_radius}"/></geometry></collision>
    </link>
  </xacro:macro>
</robot>
