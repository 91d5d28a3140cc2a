"""Moves, splines, retiming and trajectory files."""
