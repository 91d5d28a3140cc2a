"""`dynamics_simulator`: efforts in, joint states out."""
