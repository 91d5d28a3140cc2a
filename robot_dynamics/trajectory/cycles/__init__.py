"""Duty cycles: moves, dwells, and a payload that is picked up and put down."""
