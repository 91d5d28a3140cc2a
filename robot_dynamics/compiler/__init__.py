"""Trace, simplify, differentiate and emit straight-line programs. Knows nothing of robots."""
