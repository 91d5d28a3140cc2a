"""Torque budgets: what a motion asks of each joint and motor, and the report of it."""
