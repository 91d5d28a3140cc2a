"""Estimating payload, friction and inertias from a log, and designing a motion to log."""
