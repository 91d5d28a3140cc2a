"""Symbolic equations, torque budgets, identification and reports."""
