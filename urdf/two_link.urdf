<?xml version="1.0"?>
<!--
  Two links of 0.75 m in the vertical xz plane, with point masses of 40 kg and 20 kg at their
  mid-points. The first angle is measured up from the horizontal, the second from the first link.
  The parameters are fitted to the torques of a University of Alberta course solution,
  "Inverse Dynamics of 2R Manipulator". The limits are our own.
-->
<robot name="two_link">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.05" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" effort="1000" velocity="5"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.375 0 0"/>
      <mass value="40"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.375 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.025" length="0.75"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.375 0 0"/>
      <geometry><sphere radius="0.1"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.75 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" effort="300" velocity="5"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.375 0 0"/>
      <mass value="20"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.375 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.025" length="0.75"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.375 0 0"/>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link2"/>
    <child link="tip"/>
    <origin xyz="0.75 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
