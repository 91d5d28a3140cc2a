"""Qualities of service that match whatever the neighbours choose."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Deep enough for a robot whose joints are split over several publishers.
_DEPTH = 16

STATES_IN = QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing: it hears reliable and best-effort publishers alike."""

RELIABLE = QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.RELIABLE)
"""For publishing: reliable and best-effort subscribers both hear it."""

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)
"""For subscribing to messages of which each replaces the one before."""

BATCHES = QoSProfile(depth=1000, reliability=ReliabilityPolicy.RELIABLE)
"""For what is recorded: ten seconds of batches can wait for a reader that has stalled."""

LATCHED = QoSProfile(
    depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL
)
"""For values that late joiners need, such as the robot description."""
