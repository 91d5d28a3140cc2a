# MoveIt Servo's parameters for the bundled ur5e. The rest keep Servo's defaults.
moveit_servo:
  move_group_name: arm
  # Commands are in rad/s and m/s.
  command_in_type: speed_units
  joint_topic: joint_states
  monitored_planning_scene_topic: planning_scene

  command_out_topic: dynamics_controller/joint_trajectory
  command_out_type: trajectory_msgs/JointTrajectory
  publish_joint_positions: true
  publish_joint_velocities: true
  publish_period: 0.01
  # How far ahead each message reaches. The controller takes up to 0.35 s for a stream.
  max_expected_latency: 0.1

  # The bundled robot has no collision geometry. Turn this on for yours.
  check_collisions: false

# For the acceleration-limited filter, which takes its limits from ur5e_move_group.yaml.
update_period: 0.01
planning_group_name: arm
