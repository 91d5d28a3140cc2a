<?xml version="1.0"?>
<!--
  A point mass of 1 kg at the end of a massless link of 1 m, in the vertical xz plane.
  The angle is measured up from the horizontal: tau = m l^2 q'' + m g l cos q.
-->
<robot name="pendulum">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.05" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint1" type="continuous">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="50" velocity="20"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="1 0 0"/>
      <mass value="1"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.01" length="1"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="1 0 0"/>
      <geometry><sphere radius="0.06"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link1"/>
    <child link="tip"/>
    <origin xyz="1 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
