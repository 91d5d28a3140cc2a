"""The fastest timing of a path."""
