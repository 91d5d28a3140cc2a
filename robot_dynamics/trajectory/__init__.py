"""Polynomials, splines, limit checks, retiming and trajectory files."""
