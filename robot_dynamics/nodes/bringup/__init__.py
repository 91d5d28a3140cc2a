"""Starting nodes: what the launch files wire up, starter files and child processes."""
