"""A robot under control, shown in a browser through viser."""
