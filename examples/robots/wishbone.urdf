<?xml version="1.0"?>
<!--
  A quarter of a made-up car, seen from behind, with y pointing outboard. The chassis slides up and
  down. The lower arm is 0.40 m long and the upper 0.25 m, and both are level at zero.
  The scene beside this file joins the upper arm to the upright.
-->
<robot name="wishbone">
  <link name="ground"/>

  <joint name="heave" type="prismatic">
    <parent link="ground"/>
    <child link="chassis"/>
    <origin xyz="0 0 0.18"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.18" upper="1" effort="1" velocity="10"/>
  </joint>
  <link name="chassis">
    <inertial>
      <mass value="300"/>
      <inertia ixx="30" ixy="0" ixz="0" iyy="30" iyz="0" izz="30"/>
    </inertial>
  </link>

  <joint name="lower_pivot" type="continuous">
    <parent link="chassis"/>
    <child link="lower_arm"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="lower_arm">
    <inertial>
      <origin xyz="0 0.2 0"/>
      <mass value="4"/>
      <inertia ixx="0.05" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.07"/>
    </inertial>
  </link>

  <joint name="lower_ball" type="continuous">
    <parent link="lower_arm"/>
    <child link="upright"/>
    <origin xyz="0 0.4 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="upright"/>

  <joint name="hub" type="fixed">
    <parent link="upright"/>
    <child link="wheel"/>
    <origin xyz="0 0.08 0.12"/>
  </joint>
  <link name="wheel">
    <inertial>
      <mass value="30"/>
      <inertia ixx="0.7" ixy="0" ixz="0" iyy="1.2" iyz="0" izz="0.7"/>
    </inertial>
  </link>

  <joint name="upper_pivot" type="continuous">
    <parent link="chassis"/>
    <child link="upper_arm"/>
    <origin xyz="0 0.15 0.28"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0.125 0"/>
      <mass value="2"/>
      <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.02"/>
    </inertial>
  </link>
</robot>
