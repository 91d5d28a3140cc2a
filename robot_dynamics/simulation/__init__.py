"""The plant that stands in for hardware."""
