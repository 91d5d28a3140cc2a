# move_group's parameters for the bundled ur5e.
robot_description_kinematics:
  arm:
    kinematics_solver: kdl_kinematics_plugin/KDLKinematicsPlugin
    kinematics_solver_search_resolution: 0.005
    kinematics_solver_timeout: 0.05

# MoveIt's timing needs acceleration limits, which URDF has no place for.
robot_description_planning:
  default_velocity_scaling_factor: 0.5
  default_acceleration_scaling_factor: 0.5
  joint_limits:
    shoulder_pan_joint: {has_acceleration_limits: true, max_acceleration: 4.0}
    shoulder_lift_joint: {has_acceleration_limits: true, max_acceleration: 4.0}
    elbow_joint: {has_acceleration_limits: true, max_acceleration: 4.0}
    wrist_1_joint: {has_acceleration_limits: true, max_acceleration: 4.0}
    wrist_2_joint: {has_acceleration_limits: true, max_acceleration: 4.0}
    wrist_3_joint: {has_acceleration_limits: true, max_acceleration: 4.0}

moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager
moveit_simple_controller_manager:
  controller_names:
    - dynamics_controller
  dynamics_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_joint
      - wrist_1_joint
      - wrist_2_joint
      - wrist_3_joint

planning_pipelines: [ompl]
default_planning_pipeline: ompl
publish_robot_description_semantic: true
