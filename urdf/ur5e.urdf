<?xml version="1.0"?>
<!--
  A Universal Robots UR5e. Lengths, masses, centres of mass and limits are the figures that
  Universal Robots and ROS-Industrial publish in ur_description, whose names and frames are kept so
  that the two can stand in for each other. Each tensor is that of a solid cylinder.
  The rotors' inertia and the joints' friction are not included.
-->
<robot name="ur5e">
  <material name="grey"><color rgba="0.75 0.75 0.78 1"/></material>
  <material name="blue"><color rgba="0.3 0.55 0.8 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="4"/>
      <inertia ixx="0.00443333" ixy="0" ixz="0" iyy="0.00443333" iyz="0" izz="0.0072"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.075" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="base_link-base_fixed_joint" type="fixed">
    <parent link="base_link"/>
    <child link="base"/>
    <origin xyz="0 0 0" rpy="0 0 3.141592653589793"/>
  </joint>
  <link name="base"/>

  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1625" rpy="0 0 3.141592653589793"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="150" velocity="3.141592653589793"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="3.7"/>
      <inertia ixx="0.0102675" ixy="0" ixz="0" iyy="0.0102675" iyz="0" izz="0.00666"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="150" velocity="3.141592653589793"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.2125 0 0.138"/>
      <mass value="8.393"/>
      <inertia ixx="0.0151074" ixy="0" ixz="0" iyy="0.133886" iyz="0" izz="0.133886"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.13"/>
      <geometry><cylinder radius="0.06" length="0.15"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="-0.2125 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.045" length="0.425"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.425 0 0.13"/>
      <geometry><cylinder radius="0.06" length="0.14"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="-0.425 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" effort="150" velocity="3.141592653589793"/>
  </joint>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.1961 0 0.007"/>
      <mass value="2.275"/>
      <inertia ixx="0.004095" ixy="0" ixz="0" iyy="0.0312094" iyz="0" izz="0.0312094"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.055" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.1961 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.038" length="0.3922"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3922 0 0.025"/>
      <geometry><cylinder radius="0.04" length="0.12"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="-0.3922 0 0.1333"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="28" velocity="3.141592653589793"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.219"/>
      <inertia ixx="0.0025599" ixy="0" ixz="0" iyy="0.0025599" iyz="0" izz="0.0021942"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.11"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.025"/>
      <geometry><cylinder radius="0.038" length="0.05"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 -0.0997 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="28" velocity="3.141592653589793"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.219"/>
      <inertia ixx="0.0025599" ixy="0" ixz="0" iyy="0.0025599" iyz="0" izz="0.0021942"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.11"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.025"/>
      <geometry><cylinder radius="0.038" length="0.05"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="wrist_3_link"/>
    <origin xyz="0 0.0996 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="28" velocity="3.141592653589793"/>
  </joint>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.0229"/>
      <mass value="0.1879"/>
      <inertia ixx="9.89041e-05" ixy="0" ixz="0" iyy="9.89041e-05" iyz="0" izz="0.000132117"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.0229"/>
      <geometry><cylinder radius="0.0375" length="0.0458"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="wrist_3-flange" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="flange"/>
    <origin xyz="0 0 0" rpy="0 -1.5707963267948966 -1.5707963267948966"/>
  </joint>
  <link name="flange"/>

  <joint name="flange-tool0" type="fixed">
    <parent link="flange"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 1.5707963267948966"/>
  </joint>
  <link name="tool0"/>
</robot>
