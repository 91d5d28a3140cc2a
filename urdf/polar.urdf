<?xml version="1.0"?>
<!--
  A turning joint, then a sliding one, in the vertical xz plane, with a point mass of 1 kg at the tip.
  The angle is measured up from the horizontal, and the slide's position is the tip's radius.
-->
<robot name="polar">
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
    <visual>
      <origin xyz="0.75 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.02" length="1.5"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint2" type="prismatic">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="0.2" upper="1.5" effort="100" velocity="5"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.06"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link2"/>
    <child link="tip"/>
    <origin xyz="0 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
