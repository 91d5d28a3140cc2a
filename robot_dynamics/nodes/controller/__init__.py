"""`dynamics_controller`: joint states in, efforts out."""
