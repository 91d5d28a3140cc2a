"""The `Dynamics` interface, its back ends, and the cross-check between them."""
