"""Each node's parameters, which need no ROS, and the manual's page of them."""
