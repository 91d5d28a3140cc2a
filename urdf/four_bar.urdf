<?xml version="1.0"?>
<!--
  A crank-rocker four-bar linkage in the vertical xz plane: ground 0.4 m, crank 0.1 m, coupler
  0.4 m, rocker 0.3 m, each a uniform bar of 2 kg/m with a 20 mm square section.

  URDF holds only trees, so the hinge between coupler and rocker is cut. four_bar.scene.yaml
  closes it. At zero the loop is closed, with the crank along x and the rocker over the ground.
-->
<robot name="four_bar">
  <link name="ground">
    <visual>
      <origin xyz="0.2 0.03 0"/>
      <geometry><box size="0.44 0.02 0.02"/></geometry>
    </visual>
  </link>

  <joint name="crank_joint" type="continuous">
    <parent link="ground"/>
    <child link="crank"/>
    <axis xyz="0 -1 0"/>
    <limit effort="10" velocity="20"/>
  </joint>
  <link name="crank">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="1.3333e-5" ixy="0" ixz="0" iyy="1.7333e-4" iyz="0" izz="1.7333e-4"/>
    </inertial>
    <visual>
      <origin xyz="0.05 0 0"/>
      <geometry><box size="0.1 0.02 0.02"/></geometry>
    </visual>
  </link>

  <joint name="coupler_joint" type="continuous">
    <parent link="crank"/>
    <child link="coupler"/>
    <!-- acos(2/3) above the crank -->
    <origin xyz="0.1 0 0" rpy="0 -0.8410686705679303 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <link name="coupler">
    <inertial>
      <origin xyz="0.2 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="5.3333e-5" ixy="0" ixz="0" iyy="1.06933e-2" iyz="0" izz="1.06933e-2"/>
    </inertial>
    <visual>
      <origin xyz="0.2 -0.02 0"/>
      <geometry><box size="0.4 0.02 0.02"/></geometry>
    </visual>
  </link>

  <joint name="rocker_joint" type="continuous">
    <parent link="ground"/>
    <child link="rocker"/>
    <!-- acos(-1/9) above the ground -->
    <origin xyz="0.4 0 0" rpy="0 -1.6821373411358604 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <link name="rocker">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="0.6"/>
      <inertia ixx="4e-5" ixy="0" ixz="0" iyy="4.52e-3" iyz="0" izz="4.52e-3"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.02 0.02"/></geometry>
    </visual>
  </link>
</robot>
