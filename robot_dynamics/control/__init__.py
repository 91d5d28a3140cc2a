"""Control laws, gains and the safety supervisor, as steps that need no ROS and no clock."""
