"""What every node runs on: the base node, the hot loop, workers, signals and QoS."""
