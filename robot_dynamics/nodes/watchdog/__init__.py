"""`dynamics_watchdog`: the fallback takes the arm if the controller dies."""
