"""Adaptive control and its estimator."""
