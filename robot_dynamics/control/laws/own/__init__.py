"""A law of the user's own, given as a plain function."""
