"""Featherstone's algorithms, written once over a generic scalar."""
