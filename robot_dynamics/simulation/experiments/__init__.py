"""The controller against the plant, once or many times."""
