<?xml version="1.0"?>
<!--
  A six-axis collaborative arm for payloads of 5 kg, of the ECR5 kind: three parallel axes and an
  offset wrist. Every value is REPRESENTATIVE of that class. None comes from a maker's data or a
  measurement, so do not control a real arm with this file. Each tensor is that of a solid cylinder.
  At zero the arm is stretched out level along x, and joint2 raises it.
-->
<robot name="cobot5">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="3"/>
      <inertia ixx="0.0064" ixy="0" ixz="0" iyy="0.0064" iyz="0" izz="0.0096"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.08" length="0.08"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="150" velocity="2.6"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="4"/>
      <inertia ixx="0.0101333" ixy="0" ixz="0" iyy="0.0101333" iyz="0" izz="0.0072"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="150" velocity="2.6"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.21 0 0.13"/>
      <mass value="8"/>
      <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.1226" iyz="0" izz="0.1226"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.13"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.21 0 0.13" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.045" length="0.42"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.42 0 0.13"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0.42 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8" upper="2.8" effort="150" velocity="2.6"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0.22 0 0.01"/>
      <mass value="2.8"/>
      <inertia ixx="0.00224" ixy="0" ixz="0" iyy="0.03661" iyz="0" izz="0.03661"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.055" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.195 0 0.01" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.038" length="0.39"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.39 0 0.02"/>
      <geometry><cylinder radius="0.042" length="0.11"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.39 0 0.12"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="30" velocity="3.1"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.4"/>
      <inertia ixx="0.00212042" ixy="0" ixz="0" iyy="0.0014175" iyz="0" izz="0.00212042"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.11"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint5" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 -0.11 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="30" velocity="3.1"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.4"/>
      <inertia ixx="0.00212042" ixy="0" ixz="0" iyy="0.0014175" iyz="0" izz="0.00212042"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.11"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint6" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0.1 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="30" velocity="3.1"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0 0 -0.02"/>
      <mass value="0.3"/>
      <inertia ixx="0.00016" ixy="0" ixz="0" iyy="0.00016" iyz="0" izz="0.00024"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.0225"/>
      <geometry><cylinder radius="0.04" length="0.045"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="tool0_joint" type="fixed">
    <parent link="link6"/>
    <child link="tool0"/>
    <origin xyz="0 0 0"/>
  </joint>
  <link name="tool0"/>
</robot>
