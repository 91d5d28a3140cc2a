"""Batches of smooth motion."""
