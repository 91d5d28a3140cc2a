"""A recorded motion, shown in a browser through viser."""
