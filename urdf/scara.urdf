<?xml version="1.0"?>
<!--
  A SCARA of 600 mm reach: two turning joints, a quill that slides down, and the quill's roll.
  Every value is representative of its class, and none is measured on a real machine.
  Each tensor is that of a solid box or cylinder.
-->
<robot name="scara">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.18"/>
      <geometry><cylinder radius="0.08" length="0.36"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0.4"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.3" upper="2.3" effort="120" velocity="6"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.1625 0 0"/>
      <mass value="5"/>
      <inertia ixx="0.00683333" ixy="0" ixz="0" iyy="0.0779271" iyz="0" izz="0.0794271"/>
    </inertial>
    <visual>
      <origin xyz="0.1625 0 0"/>
      <geometry><box size="0.425 0.1 0.08"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.325 0 0.08"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="60" velocity="8"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.1375 0 0"/>
      <mass value="4"/>
      <inertia ixx="0.00546667" ixy="0" ixz="0" iyy="0.0490083" iyz="0" izz="0.0502083"/>
    </inertial>
    <visual>
      <origin xyz="0.1375 0 0"/>
      <geometry><box size="0.375 0.1 0.08"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint3" type="prismatic">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0.275 0 -0.1"/>
    <axis xyz="0 0 -1"/>
    <limit lower="0" upper="0.2" effort="200" velocity="1"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="0.8"/>
      <inertia ixx="0.0106955" ixy="0" ixz="0" iyy="0.0106955" iyz="0" izz="5.76e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.012" length="0.4"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="10" velocity="15"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 -0.015"/>
      <mass value="0.4"/>
      <inertia ixx="0.00019" ixy="0" ixz="0" iyy="0.00019" iyz="0" izz="0.00032"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.015"/>
      <geometry><cylinder radius="0.04" length="0.03"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="tool0_joint" type="fixed">
    <parent link="link4"/>
    <child link="tool0"/>
    <origin xyz="0 0 -0.03" rpy="3.141592653589793 0 0"/>
  </joint>
  <link name="tool0"/>
</robot>
