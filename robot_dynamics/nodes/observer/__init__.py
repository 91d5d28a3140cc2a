"""`dynamics_observer`: what the model says of any joint states."""
