<?xml version="1.0"?>
<!-- A made-up quadruped of 16.8 kg. Each leg rolls and pitches at the hip, and has a knee. -->
<robot name="quadruped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <link name="trunk">
    <inertial>
      <mass value="10"/>
      <inertia ixx="0.06" ixy="0" ixz="0" iyy="0.22" iyz="0" izz="0.26"/>
    </inertial>
  </link>

  <xacro:macro name="segment" params="name parent xyz axis mass length">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="-2.6" upper="2.6" effort="25" velocity="20"/>
    </joint>
    <link name="${name}">
      <inertial>
        <origin xyz="0 0 ${-length / 2}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * length**2 / 12 + 5e-4}" iyy="${mass * length**2 / 12 + 5e-4}"
                 izz="5e-4" ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
  </xacro:macro>

  <xacro:macro name="leg" params="leg x y">
    <xacro:segment name="${leg}_hip" parent="trunk" xyz="${x} ${y} 0" axis="1 0 0" mass="0.6" length="0"/>
    <xacro:segment name="${leg}_thigh" parent="${leg}_hip" xyz="0 0 0" axis="0 1 0" mass="0.8" length="0.22"/>
    <xacro:segment name="${leg}_shank" parent="${leg}_thigh" xyz="0 0 -0.22" axis="0 1 0" mass="0.3" length="0.22"/>
    <joint name="${leg}_foot" type="fixed">
      <parent link="${leg}_shank"/>
      <child link="${leg}_foot"/>
      <origin xyz="0 0 -0.22"/>
    </joint>
    <link name="${leg}_foot"/>
  </xacro:macro>

  <xacro:leg leg="front_left" x="0.22" y="0.13"/>
  <xacro:leg leg="front_right" x="0.22" y="-0.13"/>
  <xacro:leg leg="hind_left" x="-0.22" y="0.13"/>
  <xacro:leg leg="hind_right" x="-0.22" y="-0.13"/>
</robot>
