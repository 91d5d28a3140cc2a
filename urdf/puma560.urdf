<?xml version="1.0"?>
<!--
  A Unimation PUMA 560. Lengths, inertias and joint ranges are the consensus of Corke and
  Armstrong-Helouvry, "A search for consensus among model parameters reported for the PUMA 560
  robot" (1994), as Corke's Robotics Toolbox lists it. The torque limits are from Armstrong, Khatib
  and Burdick (1986). The speed limits are representative.

  The joints are those of the standard DH table. Link i's frame is DH frame i-1 turned by joint i,
  and tool0 is DH frame 6, at the centre of the wrist.

  Two published tensors are impossible for a real body. They are mended in ways that change no
  torque: link1 is given a representative mass on its axis and moments across it, and 0.004 kg m^2
  across joint3's axis is moved from link2 to link3. The rotors' inertia is not included.
-->
<robot name="puma560">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.29"/>
      <geometry><cylinder radius="0.08" length="0.58"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.2" length="0.02"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.792527" upper="2.792527" effort="97.6" velocity="1.9"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.672"/>
      <mass value="13"/>
      <inertia ixx="0.175" ixy="0" ixz="0" iyy="0.175" iyz="0" izz="0.35"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.672"/>
      <geometry><cylinder radius="0.09" length="0.2"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 -0.09 0.672" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.18"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0.672" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.785398" upper="3.926991" effort="186.4" velocity="1.5"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.068 0.006 0.2275"/>
      <mass value="17.4"/>
      <inertia ixx="0.126" ixy="0" ixz="0" iyy="0.52" iyz="0" izz="0.539"/>
    </inertial>
    <visual>
      <origin xyz="0.17 0 0.2275"/>
      <geometry><box size="0.6 0.2 0.09"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0.4318 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.926991" upper="0.785398" effort="89.4" velocity="2.4"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0.07 0.16415"/>
      <mass value="4.8"/>
      <inertia ixx="0.07" ixy="0" ixz="0" iyy="0.0165" iyz="0" izz="0.086"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.06" length="0.09"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.0203 0.19 0.15"/>
      <geometry><box size="0.1 0.4 0.07"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.0203 0 0.15005" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919862" upper="2.96706" effort="24.2" velocity="5.3"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 0.4508"/>
      <mass value="0.82"/>
      <inertia ixx="0.0018" ixy="0" ixz="0" iyy="0.0018" iyz="0" izz="0.0013"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.41"/>
      <geometry><cylinder radius="0.04" length="0.07"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint5" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 0 0.4318" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745329" upper="1.745329" effort="20.1" velocity="5.1"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.34"/>
      <inertia ixx="0.0003" ixy="0" ixz="0" iyy="0.0003" iyz="0" izz="0.0004"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="joint6" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-4.642576" upper="4.642576" effort="21.3" velocity="5.7"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0 0 0.032"/>
      <mass value="0.09"/>
      <inertia ixx="0.00015" ixy="0" ixz="0" iyy="0.00015" iyz="0" izz="4e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.028"/>
      <geometry><cylinder radius="0.025" length="0.056"/></geometry>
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
