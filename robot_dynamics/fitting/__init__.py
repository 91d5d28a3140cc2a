"""Estimating inertias and drives from efforts: what `identify` and `tune` share."""
